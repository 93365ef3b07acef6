#include "batch/concurrency.h"

#include <algorithm>
#include <bit>

namespace convoy::batch {

constexpr auto kRelaxed = std::memory_order_relaxed;

std::uint32_t ConcurrencyEstimate::enter(unsigned thread, Seconds now) {
  Seconds end = window_end_.load(kRelaxed);
  if (now >= end && window_end_.compare_exchange_strong(end, now + kWindow, kRelaxed)) start_window(end, now);

  const std::size_t inside = inside_.fetch_add(1, kRelaxed) + 1;
  if (inside > window_peak_.load(kRelaxed)) window_peak_.store(inside, kRelaxed);
  if (inside > peak()) {
    peak_.store(inside, kRelaxed);
    grew_at_.store(now, kRelaxed);
  }
  const std::uint64_t bit = std::uint64_t{1} << (thread % kMostThreads);
  if ((threads_.load(kRelaxed) & bit) == 0) threads_.fetch_or(bit, kRelaxed);
  return calls_.fetch_add(1, kRelaxed);
}

void ConcurrencyEstimate::start_window(Seconds ended, Seconds now) {
  const bool is_recent = now < ended + kWindow;
  const std::size_t peak = window_peak_.exchange(0, kRelaxed);
  const std::uint64_t threads = threads_.exchange(0, kRelaxed);
  const std::uint32_t calls = calls_.exchange(0, kRelaxed);
  peak_.store(is_recent ? peak : 0, kRelaxed);
  earlier_threads_.store(is_recent ? threads : 0, kRelaxed);
  earlier_calls_.store(is_recent ? calls : 0, kRelaxed);
}

std::size_t ConcurrencyEstimate::threads() const {
  return std::max(1, std::popcount(threads_.load(kRelaxed) | earlier_threads_.load(kRelaxed)));
}

void ConcurrencyEstimate::expect_fewer() {
  const std::size_t expected = std::max(inside(), peak() / 2);
  peak_.store(expected, kRelaxed);
  if (window_peak_.load(kRelaxed) > expected) window_peak_.store(expected, kRelaxed);
}

}  // namespace convoy::batch
