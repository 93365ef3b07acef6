// What each route costs, learnt from the work that it does.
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

// The time of a batch on a device.
struct BatchCost {
  Seconds fixed = 0;
  Seconds per_request = 0;

  // The line through a batch of one and a batch of `size`.
  static BatchCost through(Seconds time_of_one, std::size_t size, Seconds time);

  Seconds time_of(std::size_t size) const { return fixed + per_request * static_cast<double>(size); }

  void learn(std::size_t size, Seconds time);
};

// A device as a route for one workload, at this moment.
struct DeviceEstimate {
  // The time that it needs once started.
  Seconds work_for(std::size_t requests) const;

  BatchCost cost;
  std::size_t capacity;
  bool shares_cores = false;
  double load_limit = 1;  // The share of time that it may be busy.
  Seconds wait = 0;       // Until it could start on another batch.
};

}  // namespace convoy::engine
