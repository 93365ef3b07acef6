#include "tools/bench/callers.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <latch>
#include <map>
#include <system_error>
#include <thread>

#include "core/base/owned.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

struct alignas(64) Caller {
  void call_until(Seconds end) {
    for (Seconds start = engine::now(); start < end || (is_first && timing.latencies.empty()); start = finished) {
      const bool is_right = (*call)();
      finished = engine::now();
      timing.add(finished - start, is_right);
    }
  }

  const Call* call;
  bool is_first;
  Timing timing;
  Seconds finished = 0;
};

std::vector<Caller> callers_for(std::span<const Call> calls) {
  std::vector<Caller> callers;
  for (const Call& call : calls) callers.push_back({&call, callers.empty()});
  return callers;
}

Timing merged(const std::vector<Caller>& callers, Seconds start) {
  Timing all;
  for (const Caller& caller : callers) {
    all.latencies.insert(all.latencies.end(), caller.timing.latencies.begin(), caller.timing.latencies.end());
    all.wrong += caller.timing.wrong;
    all.elapsed = std::max(all.elapsed, caller.finished - start);
  }
  return all;
}

// Resumes jobs when their descriptors say so, as a server's event loop does. Several may share a descriptor.
class EventLoop {
 public:
  struct Job {
    Caller* caller;
    Seconds end;
    Owned<ASYNC_WAIT_CTX> context{ASYNC_WAIT_CTX_new()};
    ASYNC_JOB* paused = nullptr;
  };

  EventLoop() = default;
  EventLoop(const EventLoop&) = delete;
  ~EventLoop() { close(epoll_); }

  // The job either finishes, or pauses and has its one descriptor from then on.
  void start(Job& job) {
    if (!step(job)) return;
    int descriptor = -1;
    std::size_t count = 0;
    ASYNC_WAIT_CTX_get_all_fds(job.context.get(), &descriptor, &count);
    epoll_event event{EPOLLIN, {.fd = descriptor}};
    if (!waiting_.contains(descriptor) && epoll_ctl(epoll_, EPOLL_CTL_ADD, descriptor, &event) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot wait for a job");
    }
    waiting_[descriptor].push_back(&job);
  }

  void finish_all() {
    std::vector<epoll_event> events(waiting_.size());
    while (!waiting_.empty()) {
      const int ready = epoll_wait(epoll_, events.data(), static_cast<int>(events.size()), -1);
      for (int i = 0; i < ready; ++i) {
        const auto jobs = waiting_.find(int{events[i].data.fd});
        std::erase_if(jobs->second, [](Job* job) { return !step(*job); });
        if (!jobs->second.empty()) continue;
        epoll_ctl(epoll_, EPOLL_CTL_DEL, jobs->first, nullptr);
        waiting_.erase(jobs);
      }
    }
  }

 private:
  // Returns whether the job has paused.
  static bool step(Job& job) {
    const auto body = [](void* argument) {
      const Job& self = *static_cast<Job*>(*static_cast<void**>(argument));
      self.caller->call_until(self.end);
      return 1;
    };
    void* self = &job;  // OpenSSL copies the argument, so it gets the pointer.
    int result = 0;
    const int status =
        ASYNC_start_job(&job.paused, job.context.get(), &result, body, static_cast<void*>(&self), sizeof self);
    require(status == ASYNC_PAUSE || status == ASYNC_FINISH, "cannot run an ASYNC job");
    return status == ASYNC_PAUSE;
  }

  int epoll_ = epoll_create1(EPOLL_CLOEXEC);
  std::map<int, std::vector<Job*>> waiting_;
};

}  // namespace

Seconds Timing::percentile(double share) {
  const auto place = latencies.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(latencies.size()));
  std::nth_element(latencies.begin(), place, latencies.end());
  return *place;
}

Timing time_alone(const Call& call, Seconds duration) {
  Caller caller{&call, true};
  caller.call_until(engine::now() + duration);
  return std::move(caller.timing);
}

Timing time_threads(std::span<const Call> calls, Seconds duration) {
  std::vector<Caller> callers = callers_for(calls);
  std::atomic<Seconds> end = 0;
  std::latch started(std::ssize(callers)), finished(std::ssize(callers));  // Starting and ending threads is not timed.
  std::vector<std::jthread> threads;
  threads.reserve(callers.size());
  const auto release = [&](Seconds until) {
    end = until;
    end.notify_all();
    threads.clear();
  };
  try {
    for (Caller& caller : callers) {
      threads.emplace_back([&, self = &caller] {
        started.count_down();
        end.wait(0);
        self->call_until(end);
        finished.arrive_and_wait();
      });
    }
  } catch (const std::system_error& problem) {
    finished.count_down(std::ssize(callers) - std::ssize(threads));
    release(engine::now());
    throw std::system_error(problem.code(), formatted("cannot start %zu threads", calls.size()));
  }
  started.wait();
  const Seconds start = engine::now();
  release(start + duration);
  return merged(callers, start);
}

Timing time_jobs(std::span<const Call> calls, Seconds duration) {
  rlimit descriptors{};  // Each job takes one.
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);

  std::vector<Caller> callers = callers_for(calls);
  std::vector<EventLoop::Job> jobs;
  jobs.reserve(callers.size());
  EventLoop loop;
  const Seconds start = engine::now();
  for (Caller& caller : callers) loop.start(jobs.emplace_back(EventLoop::Job{&caller, start + duration}));
  loop.finish_all();
  return merged(callers, start);
}

}  // namespace convoy::tools::bench
