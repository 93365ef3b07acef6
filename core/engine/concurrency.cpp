#include "core/engine/concurrency.h"

#include <algorithm>
#include <bit>

namespace convoy::engine {
namespace {

std::uint64_t period_of(Seconds time) { return static_cast<std::uint64_t>(2 * time); }

}  // namespace

FadingCount::Entry FadingCount::enter(Seconds now) {
  const std::uint64_t period = period_of(now);
  std::atomic<std::uint64_t>& slot = slots_[period % 2];
  if (std::uint64_t seen = slot.load(kRelaxed); seen >> 32 < period) {
    slot.compare_exchange_strong(seen, period << 32, kRelaxed);
  }
  return {&slot, slot.fetch_add(1, kRelaxed) >> 32};
}

void FadingCount::Entry::leave() const {
  if (!slot) return;
  for (auto seen = slot->load(kRelaxed); seen >> 32 == period && !slot->compare_exchange_weak(seen, seen - 1);) {
  }
}

std::size_t FadingCount::read(Seconds now) const {
  std::size_t count = 0;
  for (const std::uint64_t slot : slots_) count += (slot >> 32) + 1 >= period_of(now) ? slot & UINT32_MAX : 0;
  return count;
}

ConcurrencyEstimate::ThreadCalls& ConcurrencyEstimate::of_this_thread() {
  const unsigned shard = thread_ordinal() % kMostThreads;
  if ((threads_.load(kRelaxed) >> shard & 1) == 0) threads_.fetch_or(std::uint64_t{1} << shard, kRelaxed);
  return by_thread_.begin()[shard].value;
}

// Only threads that have called recently are asked, so one that is stopped within a call soon counts no more.
FadingCount::Entry ConcurrencyEstimate::enter(Seconds now, bool may_others_be_alone) {
  Seconds end = window_end_.load(kRelaxed);
  if (now >= end && window_end_.compare_exchange_strong(end, now + kWindow, kRelaxed)) start_window(end, now);

  const FadingCount::Entry entry = in_flight_.enter(now);
  std::size_t callers = in_flight(now);
  for (std::uint64_t bits = may_others_be_alone ? thread_bits() : 0; bits != 0; bits &= bits - 1) {
    callers += by_thread_.begin()[std::countr_zero(bits)].value.alone.load(kRelaxed);
  }
  if (callers > window_peak_.load(kRelaxed)) window_peak_.store(callers, kRelaxed);
  if (callers > peak()) {
    peak_.store(callers, kRelaxed);
    grew_at_.store(now, kRelaxed);
  }
  return entry;
}

void ConcurrencyEstimate::start_window(Seconds ended, Seconds now) {
  const bool is_recent = now < ended + kWindow;
  const std::size_t peak = window_peak_.exchange(1, kRelaxed);
  const std::uint64_t threads = threads_.exchange(0, kRelaxed);
  peak_.store(is_recent ? peak : 1, kRelaxed);
  earlier_threads_.store(is_recent ? threads : 0, kRelaxed);
}

std::uint64_t ConcurrencyEstimate::arrivals() const {
  std::uint64_t total = 0;
  for (const auto& shard : by_thread_) total += shard.value.arrivals.load(kRelaxed);
  return total;
}

std::size_t ConcurrencyEstimate::threads() const { return std::max(1, std::popcount(thread_bits())); }

void ConcurrencyEstimate::expect_fewer(Seconds now) {
  const std::size_t expected = std::max(in_flight(now), (peak() + 1) / 2);
  peak_.store(expected, kRelaxed);
  if (window_peak_.load(kRelaxed) > expected) window_peak_.store(expected, kRelaxed);
}

}  // namespace convoy::engine
