// Lets threads sleep until something has happened. Unlike a condition variable, it needs no lock to notify.
#pragma once

#include <atomic>
#include <climits>
#include <cstdint>

#include "core/engine/timed_mutex.h"

namespace convoy::engine {

// A waiter reads the count, checks its condition, and then waits for the count to move on from what it read.
class EventCount {
 public:
  std::uint32_t read() const { return count_; }

  // May return early.
  void wait(std::uint32_t seen, Seconds until) {
    ++sleepers_;
    sleep_on(count_, seen, until);
    --sleepers_;
  }

  // Releases the lock meanwhile.
  void wait(TimedMutex::Lock& lock, std::uint32_t seen, Seconds until) {
    lock.unlock();
    wait(seen, until);
    lock.lock();
  }

  void notify_one() { notify(1); }
  void notify_all() { notify(INT_MAX); }

 private:
  void notify(int most) {
    ++count_;
    if (sleepers_ > 0) wake_sleepers(count_, most);
  }

  Futex count_{0};
  std::atomic<std::uint32_t> sleepers_{0};
};

}  // namespace convoy::engine
