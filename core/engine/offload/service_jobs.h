// The ASYNC jobs that have used the service. A paused job holds one of the session's few channels, and the application
// may never resume it. A client has no thread to notice that, so other callers look from time to time.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "core/engine/job_call.h"
#include "core/engine/timed_mutex.h"

namespace convoy::engine {

class ServiceJobs {
 public:
  // Before each of the job's exchanges.
  void add(const std::shared_ptr<Call>& job_call) {
    auto& call = static_cast<JobCall&>(*job_call);
    if (call.is_listed) return;
    const TimedMutex::Lock lock = mutex_.lock_within(kLostTurns);
    if (!lock) return;
    // A weak pointer keeps its call's memory, so the list must not outgrow the jobs that exist at once.
    const auto vacant = std::ranges::find_if(calls_, [](const auto& each) { return each.expired(); });
    (vacant == calls_.end() ? calls_.emplace_back() : *vacant) = std::static_pointer_cast<JobCall>(job_call);
    call.is_listed = true;
  }

  // Withdraws the exchanges of jobs that are still paused well after their deadline.
  void withdraw_overdue(Seconds deadline, Seconds now) {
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

 private:
  TimedMutex mutex_;
  std::vector<std::weak_ptr<JobCall>> calls_;
  Seconds looked_at_ = 0;
};

}  // namespace convoy::engine
