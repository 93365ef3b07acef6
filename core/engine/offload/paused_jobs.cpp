#include "core/engine/offload/paused_jobs.h"

#include <cstddef>

namespace convoy::engine {

bool PausedJobs::add(const std::shared_ptr<Call>& job_call) {
  auto& call = static_cast<JobCall&>(*job_call);
  if (call.is_listed) return true;
  const TimedMutex::Lock lock = mutex_.lock_within(kLostTurns);
  if (!lock) return false;
  // A weak pointer keeps its call's memory, so the list must stay in proportion to the jobs that exist at once.
  if (calls_.size() == calls_.capacity()) {
    std::erase_if(calls_, [](const auto& each) { return each.expired(); });
    calls_.reserve(2 * calls_.size());
  }
  calls_.push_back(std::static_pointer_cast<JobCall>(job_call));
  call.is_listed = true;
  return true;
}

void PausedJobs::withdraw_overdue(Seconds deadline, Seconds now) {
  constexpr Seconds kInterval = 0.5;
  const TimedMutex::Lock lock(mutex_, std::try_to_lock);
  if (!lock || now < looked_at_ + kInterval) return;
  looked_at_ = now;
  std::erase_if(calls_, [&](const std::weak_ptr<JobCall>& each) {
    const auto call = each.lock();
    if (call) call->withdraw_exchange_sent_before(now - deadline - kInterval);
    return !call;
  });
}

// A wake may run the application's code, so the lock is released for it. If the list is pruned meanwhile, some calls
// are passed over until the next round.
void PausedJobs::wake_stranded(bool are_workers_held_up, bool may_call_back, Waker& waker) {
  for (std::size_t place = 0;; ++place) {
    TimedMutex::Lock lock = mutex_.lock_within(kLostTurns);
    if (!lock || place >= calls_.size()) return;
    const std::shared_ptr<JobCall> call = calls_[place].lock();
    lock.unlock();
    if (!call || (call->has_callback() && !may_call_back)) continue;
    if (call->give_up_if_stranded(are_workers_held_up)) waker.wake_given_up(*call);
  }
}

}  // namespace convoy::engine
