// What the CPU costs, learnt from the work that it does.
#pragma once

#include <atomic>
#include <cstddef>

#include "core/engine/system.h"

namespace convoy::engine {

// The time of one piece of CPU work. Lock-free: when threads race, a sample is lost.
class RunningCost {
 public:
  explicit RunningCost(Seconds guess) : cost_(guess) {}

  Seconds get() const { return cost_.load(std::memory_order_relaxed); }

  // Whether it rests on enough samples that the first ones, from cold caches, no longer count.
  bool is_settled() const { return samples_.load(std::memory_order_relaxed) >= kSamplesToSettle; }

  void learn(Seconds measured);
  void start_again(Seconds guess);

 private:
  static constexpr unsigned kSamplesToSettle = 8;

  std::atomic<Seconds> cost_;
  std::atomic<unsigned> samples_{0};
};

// The time of a batch in vector code, which goes up in steps of `lanes` requests. Lock-free.
class VectorCost {
 public:
  // `per_request` is a guess for a full batch.
  VectorCost(std::size_t lanes, Seconds per_request);

  Seconds time_of(std::size_t size) const { return first_.get() + further_.get() * further_steps(size); }
  bool is_settled(std::size_t size) const { return (size > lanes_ ? further_ : first_).is_settled(); }

  void learn(std::size_t size, Seconds time);
  void start_again(Seconds per_request);

 private:
  double further_steps(std::size_t size) const {
    const std::size_t steps = (size - 1) / lanes_;
    return static_cast<double>(steps);
  }

  const std::size_t lanes_;
  RunningCost first_{0};
  RunningCost further_{0};
};

}  // namespace convoy::engine
