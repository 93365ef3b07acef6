// A mutex that the application's threads may take. Any of them may be stopped while it holds one, by a debugger or in a
// signal handler, so they wait for it only for a time. Convoy's own threads use `lock`.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "core/engine/system.h"

namespace convoy::engine {

// How long a thread that is ready to run may be kept from its core, as far as the scheduler can explain it.
inline constexpr Seconds kLostTurns = 0.01;

class TimedMutex {
 public:
  using Lock = std::unique_lock<TimedMutex>;

  // Owns nothing once the present holder has kept anyone waiting for this long, so later callers give up at once.
  Lock lock_within(Seconds patience) {
    return try_lock() || wait_for_turn(patience) ? Lock(*this, std::adopt_lock) : Lock();
  }
  bool is_wanted_since(Seconds time) const { return wanted_since_.load(kRelaxed) <= time; }

  void lock() { lock_within(kForever).release(); }

  bool try_lock() {
    std::uint32_t free = kFree;
    return state_.compare_exchange_strong(free, kHeld, std::memory_order_acquire);
  }

  void unlock() {
    wanted_since_.store(kForever, kRelaxed);
    if (state_.exchange(kFree, std::memory_order_release) == kWanted) wake_sleepers(state_, 1);
  }

 private:
  enum : std::uint32_t { kFree, kHeld, kWanted };

  // No sleep is long, since the waiter that `unlock` wakes may be stopped before it can pass the turn on.
  bool wait_for_turn(Seconds patience) {
    while (state_.exchange(kWanted, std::memory_order_acquire) != kFree) {
      const Seconds time = now();
      Seconds since = kForever;
      if (wanted_since_.compare_exchange_strong(since, time, kRelaxed)) since = time;
      if (time > since + patience) return false;
      sleep_on(state_, kWanted, std::min(since + patience, time + kLostTurns));
    }
    return true;
  }

  Futex state_{kFree};
  std::atomic<Seconds> wanted_since_{kForever};
};

}  // namespace convoy::engine
