// Takes ESTATE messages through the engine, for EVP and for the batch API.
#pragma once

#include <cstddef>
#include <cstdint>

#include "convoy/status.h"
#include "core/engine/engine.h"
#include "core/estate/cpu/estate.h"
#include "core/estate/workload.h"

namespace convoy::estate {

// Messages of one bucket. Item i is message order[i], or without an order message i. Each gets the output that
// crypt gives, and the result CONVOY_OK or CONVOY_DECRYPTION_FAILED.
class EstateTask final : public engine::Task {
 public:
  EstateTask(Job job, const Message* messages, convoy_status* results, const std::uint32_t* order = nullptr);

  // May pause the caller's ASYNC job.
  void run_one(engine::Engine& engine) { workload_ ? engine.run(*workload_, *this) : run_oversized(engine, 1); }

  void run_array(engine::Engine& engine, std::size_t count) {
    workload_ ? engine.run_array(*workload_, *this, count) : run_oversized(engine, count);
  }

 private:
  bool encode(std::size_t index, engine::RequestBuffer& requests) override;
  void decode(std::size_t index, const engine::Item& item) override;
  void compute(std::size_t index) override;
  void compute_range(std::size_t first, std::size_t end) override;

  void run_oversized(engine::Engine& engine, std::size_t count);
  std::size_t place(std::size_t index) const { return order_ ? order_[index] : index; }
  void report(std::size_t index, bool is_genuine) const;

  const Job job_;
  const Message* const messages_;
  convoy_status* const results_;
  const std::uint32_t* const order_;
  const EstateWorkload* workload_ = nullptr;  // Null if the messages are too long for any.
};

}  // namespace convoy::estate
