// A toy algorithm, squaring, and a device and vector code for it that misbehave on request.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "core/engine/engine.h"
#include "test/support/callers.h"

namespace convoy::test {

// One operation, "square". Its routes are "fake" for devices, and "vector".
engine::Options test_options(std::optional<std::size_t> crossover = std::nullopt);

class SquareWorkload final : public engine::Workload {
 public:
  explicit SquareWorkload(engine::Seconds cpu_seconds, std::size_t item_bytes = 16, std::uint16_t id = 0)
      : Workload({id, "square", 0, cpu_seconds, item_bytes, false}) {}
  explicit SquareWorkload(Traits traits) : Workload(std::move(traits)) {}

  bool is_well_formed(const engine::Item& item) const override { return item.request.size() == 8; }
  std::size_t known_answer_count() const override { return 2; }
  void add_known_request(std::size_t number, engine::RequestBuffer& requests) const override;
  bool is_known_answer(std::size_t number, const engine::Item& item) const override;
};

// Squares first + index. The device takes only numbers below 2^32.
class Squares : public engine::Task {
 public:
  explicit Squares(std::uint64_t first, std::size_t count = 1) : first_(first), results_(count) {}

  bool encode(std::size_t index, engine::RequestBuffer& requests) override;
  void decode(std::size_t index, const engine::Item& item) override {
    results_[index] += item.result_as<std::uint64_t>();
  }
  void compute(std::size_t index) override { results_[index] += (first_ + index) * (first_ + index); }

  // Results are added, so that an item answered twice shows too.
  bool are_right() const;

 private:
  std::uint64_t first_;
  std::vector<std::uint64_t> results_;
};

// Holds up whoever passes, while it is shut.
class Gate {
 public:
  void shut() { set(true); }
  void open() { set(false); }
  void pass();
  void wait_for(std::size_t held);

 private:
  void set(bool is_shut);

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_shut_ = false;
  std::size_t held_ = 0;
};

std::uint64_t counter_of(const engine::Engine& engine, const std::string& name);
void square_items(std::span<engine::Item> items);

struct FakeLanes final : engine::VectorCode {
  explicit FakeLanes(std::vector<Speed> given = {{4, 2.5}, {8, 3}}) : declared(std::move(given)) { trap.shut(); }

  std::string name() const override { return "fake lanes"; }
  std::vector<Speed> speeds(const engine::Workload& /*workload*/) const override { return declared; }
  void run(const engine::Workload& workload, std::span<engine::Item> items) const override;

  const std::vector<Speed> declared;
  mutable Gate trap;
  mutable std::atomic<bool> traps_next_batch{false};  // Of more than one request.
  mutable std::atomic<std::size_t> largest_batch{0};
  std::atomic<bool> is_wrong{false}, fails{false}, is_short_of_memory{false}, declines_odd{false};
};

// An engine with one fake device.
class Rig {
 public:
  explicit Rig(engine::Options options = test_options(1), std::size_t item_bytes = 16);
  ~Rig();

  bool square(std::uint64_t number);
  std::uint64_t operator[](const std::string& counter) const { return counter_of(engine, counter); }

  // Repeats a call until the device answers one.
  bool comes_back();

  // What the device does, which a test may change at any time.
  struct Behaviour {
    Gate search;
    Gate preparation;
    Gate batch;
    std::atomic<bool> is_absent{false};
    std::atomic<bool> is_wrong{false};
    std::atomic<bool> declines_odd{false};
    std::atomic<int> failing_searches{0};
    std::atomic<int> failing_batches{0};
    std::atomic<bool> fails_fatally{false};
    std::atomic<std::size_t> capacity{4096};

    std::atomic<std::size_t> searches{0};
    std::atomic<std::size_t> openings{0};
    std::atomic<std::size_t> streams{0};
    std::atomic<std::size_t> key_wipes{0};
    std::atomic<std::size_t> largest_batch{0};
  };

  const std::shared_ptr<Behaviour> device = std::make_shared<Behaviour>();
  const engine::Workload& workload;
  engine::Engine engine;
};

engine::Finder finder_of(const std::shared_ptr<Rig::Behaviour>& does);

}  // namespace convoy::test
