// The time of one piece of CPU work, learnt from the wall clock. Lock-free: when threads race, a sample is lost.
#pragma once

#include <algorithm>
#include <atomic>

#include "core/engine/system.h"

namespace convoy::engine {

class RunningCost {
 public:
  explicit RunningCost(Seconds guess) : cost_(guess) {}

  Seconds get() const { return cost_.load(kRelaxed); }

  // Whether it rests on enough samples that the guess and the first ones, from cold caches, no longer count.
  bool is_settled() const { return samples_.load(kRelaxed) >= kSamplesToSettle; }

  // Falls fast and rises slowly, since a key's first use, a cold cache and a lost core only ever add time.
  void learn(Seconds measured) {
    if (measured <= 0) return;  // The clock is too coarse to tell.
    const Seconds known = get();
    cost_.store(known + (measured < known ? 0.5 : 0.125) * (std::min(measured, 2 * known) - known), kRelaxed);
    if (!is_settled()) samples_.fetch_add(1, kRelaxed);
  }

  void start_again(Seconds guess) {
    cost_.store(guess, kRelaxed);
    samples_.store(0, kRelaxed);
  }

 private:
  static constexpr unsigned kSamplesToSettle = 16;

  std::atomic<Seconds> cost_;
  std::atomic<unsigned> samples_{0};
};

}  // namespace convoy::engine
