// The ASYNC jobs that have paused for a device or the service. A paused job has no timer, and the application may never
// resume it, so others keep its deadlines.
#pragma once

#include <memory>
#include <vector>

#include "core/engine/job_call.h"
#include "core/engine/offload/waker.h"
#include "core/engine/timed_mutex.h"

namespace convoy::engine {

class PausedJobs {
 public:
  // Before each such pause. Returns false if a stopped thread holds the list.
  bool add(const std::shared_ptr<Call>& job_call);

  // A job that waits for the service holds one of the session's few channels. A client has no thread, so its callers
  // withdraw the exchanges of jobs that are still paused well after their deadline.
  void withdraw_overdue(Seconds deadline, Seconds now);

  // For the watchdog's rounds. Wakes, with no answer, the jobs that a stopped thread seems twice running to keep
  // waiting.
  void wake_stranded(bool are_workers_held_up, bool may_call_back, Waker& waker);

 private:
  TimedMutex mutex_;
  std::vector<std::weak_ptr<JobCall>> calls_;
  Seconds looked_at_ = 0;
};

}  // namespace convoy::engine
