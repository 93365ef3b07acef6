// ECDSA verification over P-256 on the CPU: under tables for keys that have them, and by doubling for the rest.
#pragma once

#include <atomic>
#include <cstddef>

#include "core/engine/vector_code.h"
#include "core/p256/cpu/batch.h"

namespace convoy::p256 {

class Verifier final : public engine::VectorCode {
 public:
  explicit Verifier(TableStore& store) : store_(store) {}

  std::string name() const override { return store_.curve().name(); }
  std::vector<Speed> speeds(const engine::Workload& workload) const override;
  std::size_t start_up_cost(const engine::Workload& workload) const override;
  void run(const engine::Workload& workload, std::span<engine::Item> items) const override;
  void self_test(const engine::Workload& workload) const override;

 private:
  TableStore& store_;

  // One more than the ordinal of the thread that has just run the self-test.
  mutable std::atomic<unsigned> tester_ = 0;
};

// Over the process's tables.
const engine::VectorCode& verifier();

}  // namespace convoy::p256
