// How many calls of one workload are in flight. Lock-free, and approximate: it steers routing and nothing else.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/engine/system.h"

namespace convoy::engine {

class ConcurrencyEstimate {
 public:
  // Figures described as recent cover this window and the one before it.
  static constexpr Seconds kWindow = 0.1;

  void enter(unsigned thread, Seconds now);
  void leave() { in_flight_.fetch_sub(1, std::memory_order_relaxed); }

  // The calls that are waiting or computing.
  std::size_t in_flight() const { return in_flight_.load(std::memory_order_relaxed); }

  // The most that were recently in flight at once, and when that last rose.
  std::size_t peak() const { return peak_.load(std::memory_order_relaxed); }
  Seconds grew_at() const { return grew_at_.load(std::memory_order_relaxed); }

  // How many threads have recently called, up to kMostThreads. Jobs on one thread share one core.
  static constexpr std::size_t kMostThreads = 64;
  std::size_t threads() const;
  bool shares_threads_with(const ConcurrencyEstimate& other) const {
    return (thread_bits() & other.thread_bits()) != 0;
  }

  // Lowers the peak, after callers have waited for others who did not come.
  void expect_fewer();

 private:
  void start_window(Seconds ended, Seconds now);
  std::uint64_t thread_bits() const {
    return threads_.load(std::memory_order_relaxed) | earlier_threads_.load(std::memory_order_relaxed);
  }

  std::atomic<std::size_t> in_flight_{0};
  std::atomic<Seconds> window_end_{0};
  std::atomic<std::size_t> peak_{0};
  std::atomic<std::size_t> window_peak_{0};
  std::atomic<Seconds> grew_at_{0};
  std::atomic<std::uint64_t> threads_{0};
  std::atomic<std::uint64_t> earlier_threads_{0};
};

}  // namespace convoy::engine
