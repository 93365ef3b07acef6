// A call whose thread sleeps until it is answered.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>

#include "batch/call.h"

namespace convoy::batch {

// Uses a futex directly, because std::atomic::wait first yields several times, which costs a crowd of threads more
// than the sleep does.
class BlockingCall final : public Call {
 public:
  void wake() override {
    if (state_.exchange(kWoken) == kAsleep) syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
  }

  bool is_woken() const { return state_ == kWoken; }

  // Leaves the call ready to be submitted again.
  void wait() {
    std::uint32_t awake = kAwake;
    state_.compare_exchange_strong(awake, kAsleep);
    while (!is_woken()) syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, kAsleep, nullptr, nullptr, 0);
    state_ = kAwake;
  }

 private:
  enum : std::uint32_t { kAwake, kAsleep, kWoken };
  std::atomic<std::uint32_t> state_{kAwake};
};

}  // namespace convoy::batch
