#include "core/engine/concurrency.h"

#include <algorithm>
#include <bit>

namespace convoy::engine {

void ConcurrencyEstimate::enter(unsigned thread, Seconds now) {
  Seconds end = window_end_.load(kRelaxed);
  if (now >= end && window_end_.compare_exchange_strong(end, now + kWindow, kRelaxed)) start_window(end, now);

  const std::size_t in_flight = in_flight_.fetch_add(1, kRelaxed) + 1;
  if (in_flight > window_peak_.load(kRelaxed)) window_peak_.store(in_flight, kRelaxed);
  if (in_flight > peak()) {
    peak_.store(in_flight, kRelaxed);
    grew_at_.store(now, kRelaxed);
  }
  const std::uint64_t bit = std::uint64_t{1} << (thread % kMostThreads);
  if ((threads_.load(kRelaxed) & bit) == 0) threads_.fetch_or(bit, kRelaxed);
}

void ConcurrencyEstimate::start_window(Seconds ended, Seconds now) {
  const bool is_recent = now < ended + kWindow;
  const std::size_t peak = window_peak_.exchange(0, kRelaxed);
  const std::uint64_t threads = threads_.exchange(0, kRelaxed);
  peak_.store(is_recent ? peak : 0, kRelaxed);
  earlier_threads_.store(is_recent ? threads : 0, kRelaxed);
}

std::size_t ConcurrencyEstimate::threads() const { return std::max(1, std::popcount(thread_bits())); }

void ConcurrencyEstimate::expect_fewer() {
  const std::size_t expected = std::max(in_flight(), peak() / 2);
  peak_.store(expected, kRelaxed);
  if (window_peak_.load(kRelaxed) > expected) window_peak_.store(expected, kRelaxed);
}

}  // namespace convoy::engine
