// A call whose thread sleeps until it is answered.
#pragma once

#include <cstdint>

#include "core/engine/call.h"

namespace convoy::engine {

class BlockingCall final : public Call {
 public:
  // Leaves the call ready to be submitted again. WorkerPool::await, which has a deadline, comes first.
  bool wait() override {
    sleep_until(kForever);
    state_ = kAwake;
    return true;
  }

  void wake() override {
    if (state_.exchange(kWoken) == kAsleep) wake_sleepers(state_, 1);
  }

  bool let_others_join(Seconds until) override {
    sleep_until(until);
    return true;
  }

  bool is_woken() const { return state_ == kWoken; }

  void sleep_until(Seconds until) {
    std::uint32_t awake = kAwake;
    state_.compare_exchange_strong(awake, kAsleep);
    while (!is_woken() && (until == kForever || now() < until)) sleep_on(state_, kAsleep, until);
  }

 private:
  enum : std::uint32_t { kAwake, kAsleep, kWoken };

  Futex state_{kAwake};
};

}  // namespace convoy::engine
