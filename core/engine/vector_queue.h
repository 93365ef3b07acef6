// One workload's single calls that are gathering into a batch for the vector code. No thread serves this queue: the
// caller that fills the batch, or the first that tires of waiting, takes all the calls and computes them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/engine/call.h"

namespace convoy::engine {

using Calls = std::vector<std::shared_ptr<Call>>;

class VectorQueue {
 public:
  // Returns the batch if this call brings it to `size`, and otherwise nothing.
  Calls add(const std::shared_ptr<Call>& call, std::size_t size) {
    const std::lock_guard lock(mutex_);
    calls_.reserve(std::min<std::size_t>(size, 64));
    calls_.push_back(call);
    return calls_.size() >= size ? std::exchange(calls_, {}) : Calls();
  }

  // Returns the batch, or nothing if another caller has taken the one that this call is in.
  Calls take_batch_of(const Call& call) {
    const std::lock_guard lock(mutex_);
    return std::ranges::count(calls_, &call, &std::shared_ptr<Call>::get) > 0 ? std::exchange(calls_, {}) : Calls();
  }

  // For a call whose caller is gone, and which must not keep its secrets here. The caller's share of it still exists.
  void remove(const Call& call) {
    const std::lock_guard lock(mutex_);
    std::erase_if(calls_, [&](const auto& each) { return each.get() == &call; });
  }

 private:
  std::mutex mutex_;
  Calls calls_;
};

}  // namespace convoy::engine
