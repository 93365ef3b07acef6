// How many calls of one workload are in flight. Lock-free, and approximate: it steers routing and nothing else.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/base/sharded.h"
#include "core/engine/system.h"

namespace convoy::engine {

// Counts callers who have entered and not left. One who never leaves, such as a job that is not resumed, is forgotten
// within a second.
class FadingCount {
 public:
  struct Entry {
    void leave() const;

    std::atomic<std::uint64_t>* slot = nullptr;
    std::uint64_t period = 0;
  };

  Entry enter(Seconds now);
  std::size_t read(Seconds now) const;

 private:
  std::array<std::atomic<std::uint64_t>, 2> slots_{};  // The number of a half second, and below it those who entered.
};

class ConcurrencyEstimate {
 public:
  // Figures described as recent cover this window and the one before it.
  static constexpr Seconds kWindow = 0.1;
  static constexpr std::size_t kMostThreads = 64;

  // All that a lone call writes, in a cache line of its thread's own.
  struct ThreadCalls {
    // Returns how many came before these.
    std::uint64_t arrive(std::size_t requests) {
      const std::uint64_t before = arrivals.load(kRelaxed);
      arrivals.store(before + requests, kRelaxed);
      return before;
    }

    std::atomic<std::uint64_t> arrivals{0};
    std::atomic<std::uint32_t> alone{0};
  };
  ThreadCalls& of_this_thread();

  // For any other call. It also counts the lone calls that are in flight, if there may be any.
  FadingCount::Entry enter(Seconds now, bool may_others_be_alone);

  // Requests so far, those of arrays included.
  std::uint64_t arrivals() const;

  // The calls that have entered, and are waiting or computing.
  std::size_t in_flight(Seconds now) const { return in_flight_.read(now); }

  // The most that were recently in flight at once, and when that last rose.
  std::size_t peak() const { return peak_.load(kRelaxed); }
  Seconds grew_at() const { return grew_at_.load(kRelaxed); }

  // How many threads have recently called, up to kMostThreads. Jobs on one thread share one core.
  std::size_t threads() const;
  bool shares_threads_with(const ConcurrencyEstimate& other) const {
    return (thread_bits() & other.thread_bits()) != 0;
  }

  // Lowers the peak, after callers have waited for others who did not come.
  void expect_fewer(Seconds now);

 private:
  void start_window(Seconds ended, Seconds now);
  std::uint64_t thread_bits() const { return threads_.load(kRelaxed) | earlier_threads_.load(kRelaxed); }

  Sharded<ThreadCalls, kMostThreads> by_thread_;
  std::atomic<std::uint64_t> threads_{0};
  std::atomic<std::uint64_t> earlier_threads_{0};
  std::atomic<Seconds> window_end_{0};
  std::atomic<std::size_t> peak_{1};
  std::atomic<std::size_t> window_peak_{1};
  std::atomic<Seconds> grew_at_{0};
  alignas(64) FadingCount in_flight_;
};

}  // namespace convoy::engine
