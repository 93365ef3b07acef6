// Runs the threads that enter drivers, and gives up on those that stay there too long.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "core/engine/call.h"
#include "core/engine/offload/event_count.h"
#include "core/engine/offload/waker.h"

namespace convoy::engine {

// Every function needs its owner's lock. It has a thread of its own only while it has others to watch.
class Watchdog {
 public:
  using Lock = TimedMutex::Lock;
  using GiveUp = std::function<void(std::string_view problem, bool is_fatal, CallList& answered)>;

  // Takes the owner's lock, unless a stopped thread holds that, or one that `give_up` needs.
  using LockWithin = std::function<Lock(Seconds patience)>;

  // It is called without the lock, and told whether that could not be had for a whole interval.
  using Round = std::function<void(bool is_held_up)>;

  // It makes a round once in each `interval`, but no more than four times a second.
  Watchdog(TimedMutex& mutex, Waker& waker, Seconds interval, LockWithin lock_within, Round round)
      : mutex_(mutex),
        waker_(waker),
        interval_(std::max(interval, 0.25)),
        lock_within_(std::move(lock_within)),
        round_(std::move(round)) {}

  // Threads are detached, since one may hang in a driver for ever, so each keeps `owner` alive. Throws if the process
  // may start no thread, or if too many are stuck already.
  void start_thread(const std::shared_ptr<void>& owner, std::function<void()> body);

  // Wakes `answered` and runs `body`, both without the lock. If `body` throws or overruns, calls `give_up` with the
  // lock and returns false. Allocates nothing.
  bool watch(Lock& lock, Seconds allowed, const GiveUp& give_up, const std::function<void()>& body, CallList& answered);

  // These two need no lock. Once its owner is stopping, its thread stays for nothing but other threads.
  void note_stopping() { is_stopping_ = true; }
  bool is_stopping() const { return is_stopping_; }

  // Returns when every thread has ended, is overdue, or is held up in a callback.
  void wait_for_threads(Lock& lock);

 private:
  // A thread's stay in a driver.
  struct Stay {
    Seconds due;
    const GiveUp& give_up;
    bool is_overdue = false;
  };

  bool is_needed() const;
  void patrol();
  Lock lock_between_rounds();

  TimedMutex& mutex_;
  Waker& waker_;
  const Seconds interval_;
  const LockWithin lock_within_;
  const Round round_;
  std::vector<Stay*> stays_;  // Has room for one on each thread.
  std::size_t threads_ = 0;   // Leaves out the watchdog's own, and those that are overdue.
  bool is_patrolling_ = false;
  std::atomic<bool> is_stopping_{false};
  Seconds wakes_at_ = kForever;
  EventCount changed_;
};

}  // namespace convoy::engine
