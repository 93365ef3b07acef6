// One workload's single calls that are gathering into a batch for the vector code. No thread serves this queue: the
// caller that fills the batch, or the first that tires of waiting, takes all the calls and computes them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "core/engine/call.h"
#include "core/engine/timed_mutex.h"

namespace convoy::engine {

using Calls = std::vector<std::shared_ptr<Call>>;

// It does not own the calls, so one that its caller has given up is freed at once, with its secrets.
class VectorQueue {
 public:
  // Returns the batch if this call brings it to `size`, and otherwise nothing. While the queue is held up, each call is
  // a batch of its own.
  Calls add(const std::shared_ptr<Call>& call, std::size_t size) {
    TimedMutex::Lock lock = mutex_.lock_within(kLostTurns);
    if (!lock) return {call};
    calls_.reserve(std::min<std::size_t>(size, 64));
    calls_.push_back(call);
    return calls_.size() >= size ? take_all(lock) : Calls();
  }

  // Returns the batch, or nothing if another caller has taken the one that this call is in, or may yet take it.
  Calls take_batch_of(const std::shared_ptr<Call>& call) {
    TimedMutex::Lock lock = mutex_.lock_within(kLostTurns);
    const auto is_it = [&](const auto& each) { return !each.owner_before(call) && !call.owner_before(each); };
    return lock && std::ranges::any_of(calls_, is_it) ? take_all(lock) : Calls();
  }

 private:
  // If this throws, the calls are in no batch, and their callers give up on it.
  Calls take_all(TimedMutex::Lock& lock) {
    const auto taken = std::exchange(calls_, {});
    lock.unlock();
    Calls batch;
    batch.reserve(taken.size());
    for (const auto& each : taken) {
      if (auto call = each.lock()) batch.push_back(std::move(call));
    }
    return batch;
  }

  TimedMutex mutex_;
  std::vector<std::weak_ptr<Call>> calls_;
};

}  // namespace convoy::engine
