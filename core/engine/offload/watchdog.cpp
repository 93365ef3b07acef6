#include "core/engine/offload/watchdog.h"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include "core/base/threads.h"
#include "core/engine/device.h"

namespace convoy::engine {

constexpr std::ptrdiff_t kMostStuckThreads = 16;

void Watchdog::start_thread(const std::shared_ptr<void>& owner, std::function<void()> body) {
  if (std::ranges::count_if(stays_, &Stay::is_overdue) >= kMostStuckThreads) {
    throw std::runtime_error("too many are stuck in a driver");
  }
  stays_.reserve(threads_ + stays_.size() + 1);
  if (!is_patrolling_) {
    const Thread detached([this, owner] { patrol(); });
    is_patrolling_ = true;
  }
  const Thread detached([this, owner, body = std::move(body)] {
    body();
    const Lock lock(mutex_);
    if (--threads_ == 0) changed_.notify_all();
  });
  ++threads_;
}

bool Watchdog::watch(Lock& lock, Seconds allowed, const GiveUp& give_up, const std::function<void()>& body,
                     CallList& answered) {
  if (!answered.empty()) {
    lock.unlock();
    waker_.wake(answered);
    lock.lock();
  }
  Stay stay{now() + allowed, give_up};
  stays_.push_back(&stay);
  if (stay.due < wakes_at_) changed_.notify_all();
  lock.unlock();

  bool has_succeeded = false;
  try {
    body();
    lock.lock();
    has_succeeded = !stay.is_overdue;
  } catch (const std::exception& error) {
    lock.lock();
    if (!stay.is_overdue) give_up(error.what(), dynamic_cast<const FatalDeviceError*>(&error) != nullptr, answered);
  }
  if (stay.is_overdue) ++threads_;
  std::erase(stays_, &stay);
  return has_succeeded;
}

// A callback may be what called exit, or may need a lock that the exiting thread holds. So it gets only a moment.
void Watchdog::wait_for_threads(Lock& lock) {
  constexpr Seconds kPatienceWithCallbacks = 0.25;
  const auto is_in_time = [](const Stay* stay) { return now() < stay->due; };
  changed_.notify_all();
  for (Seconds until = now() + kPatienceWithCallbacks; threads_ > 0 || (is_patrolling_ && stays_.empty());) {
    changed_.wait(lock, changed_.read(), until);
    if (now() < until) continue;
    if (waker_.is_calling_back() && std::ranges::none_of(stays_, is_in_time)) return;
    until = now() + kPatienceWithCallbacks;
  }
}

// An overdue thread may come back and enter its driver again, to close it. And the last worker may have left calls in a
// list that a stopped caller holds.
bool Watchdog::is_needed() const {
  return threads_ > 0 || !stays_.empty() || (!is_stopping_ && waker_.has_listed_calls());
}

void Watchdog::patrol() {
  CallList answered;
  Lock lock = lock_between_rounds();
  for (Seconds next_round = now() + interval_; is_needed(); lock = lock_between_rounds()) {
    wakes_at_ = next_round;
    for (Stay* stay : stays_) {
      if (stay->is_overdue) continue;
      if (now() < stay->due) {
        wakes_at_ = std::min(wakes_at_, stay->due);
        continue;
      }
      stay->is_overdue = true;
      stay->give_up("it missed its deadline", false, answered);
      if (--threads_ == 0) changed_.notify_all();
    }
    const std::uint32_t seen = changed_.read();
    const Seconds until = wakes_at_;
    lock.unlock();
    answered.empty() ? changed_.wait(seen, until) : waker_.wake(answered);
    if (now() < next_round) continue;
    round_(false);
    next_round = now() + interval_;
  }
  is_patrolling_ = false;
  changed_.notify_all();
}

// A stopped caller may hold the lock for any time, and the rounds must go on. One that holds only a queue
// must not keep this thread from ending.
Watchdog::Lock Watchdog::lock_between_rounds() {
  for (;; changed_.wait(changed_.read(), now() + interval_)) {
    if (Lock lock = is_stopping_ ? mutex_.lock_within(interval_) : lock_within_(interval_)) return lock;
    round_(true);
  }
}

}  // namespace convoy::engine
