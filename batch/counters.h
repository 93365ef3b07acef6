// The counters that show what went where, and why.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "batch/options.h"
#include "batch/outcome.h"

namespace convoy::batch {

class Counters {
 public:
  struct Reading {
    std::string name;
    std::uint64_t value;
  };

  explicit Counters(const Options& options);

  void count_calls(std::size_t operation, Outcome outcome, std::uint64_t calls = 1) {
    shards_[thread_ordinal() % shards_.size()].calls[operation][outcome.index()].fetch_add(calls,
                                                                                           std::memory_order_relaxed);
  }
  void count_batch(std::size_t operation) { batches_[operation].fetch_add(1, std::memory_order_relaxed); }
  void count_faults(std::uint64_t batches) { faults_.fetch_add(batches, std::memory_order_relaxed); }

  // Every counter, always in the same order.
  std::vector<Reading> read() const;

 private:
  static constexpr std::size_t kMostOperations = 8;
  static constexpr std::size_t kMostOutcomes = 16;

  // Threads count apart, because a shared cache line would cost more than sealing a short message.
  struct alignas(64) Shard {
    std::atomic<std::uint64_t> calls[kMostOperations][kMostOutcomes];
  };

  std::uint64_t calls(std::size_t operation, Outcome outcome) const;

  std::span<const std::string_view> operations_;
  std::span<const std::string_view> routes_;
  std::array<Shard, 16> shards_{};
  std::array<std::atomic<std::uint64_t>, kMostOperations> batches_{};
  std::atomic<std::uint64_t> faults_{0};
};

}  // namespace convoy::batch
