// The counters that show what went where, and why.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/base/sharded.h"
#include "core/engine/options.h"
#include "core/engine/outcome.h"

namespace convoy::engine {

class Counters {
 public:
  struct Reading {
    std::string name;
    std::uint64_t value;
  };

  explicit Counters(const Options& options);

  void count_calls(std::size_t operation, Outcome outcome, std::uint64_t calls = 1) {
    add(place_of(operation, outcome.index()), calls);
    for (Monitor* monitor : monitors_) monitor->count_calls(operation, outcome, calls);
  }
  void count_batch(std::size_t operation, Outcome route, std::size_t size) {
    add(place_of(operation, outcomes_), 1);
    for (Monitor* monitor : monitors_) monitor->count_batch(operation, route, size);
  }
  void count_faults(std::uint64_t batches, Monitor::DeviceName device, std::string_view error);

  // Only monitors keep these. `arrival` is that of the oldest call in a batch that is leaving its queue.
  void count_wait(std::size_t operation, Outcome route, Seconds arrival) {
    for (Monitor* monitor : monitors_) monitor->count_wait(operation, route, now() - arrival);
  }
  void note_phase(Monitor::DeviceName device, Monitor::DevicePhase phase) {
    for (Monitor* monitor : monitors_) monitor->note_phase(device, phase);
  }

  // Every counter, always in the same order.
  std::vector<Reading> read() const;

 private:
  // An operation has a cell for each outcome, and then one for its batches.
  std::size_t place_of(std::size_t operation, std::size_t cell) const { return operation * (outcomes_ + 1) + cell; }
  void add(std::size_t place, std::uint64_t count) {
    cells_.of_this_thread()[place].fetch_add(count, std::memory_order_relaxed);
  }
  std::uint64_t sum(std::size_t operation, std::size_t cell) const;

  const std::span<const std::string_view> operations_;
  const std::span<const std::string_view> routes_;
  const std::vector<Monitor*> monitors_;
  const std::size_t outcomes_;
  std::atomic<std::uint64_t> faults_{0};
  Sharded<std::vector<std::atomic<std::uint64_t>>, 16> cells_;
};

}  // namespace convoy::engine
