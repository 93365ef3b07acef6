#include "test/support/callers.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <stdexcept>
#include <thread>

#include "core/engine/system.h"

namespace convoy::test {
namespace {

constexpr int kPatienceMs = 300'000;

void wait_for_any(std::vector<pollfd>& descriptors) {
  if (poll(descriptors.data(), descriptors.size(), kPatienceMs) == 0) throw std::runtime_error("no job was woken");
}

// Each job takes a descriptor, and the usual limit is 1,024.
void allow_many_descriptors() {
  static const int once = [] {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit);
  }();
  static_cast<void>(once);
}

}  // namespace

bool Job::step() {
  const auto run = [](void* self) {
    (*static_cast<Job**>(self))->body_();
    return 1;
  };
  int result = 0;
  Job* self = this;
  const int status = ASYNC_start_job(&job_, context(), &result, run, static_cast<void*>(&self), sizeof(void*));
  if (status != ASYNC_PAUSE && status != ASYNC_FINISH) throw std::runtime_error("cannot run an ASYNC job");
  return is_finished_ = status == ASYNC_FINISH;
}

void Job::finish() {
  while (!is_finished()) {
    std::vector<pollfd> descriptors = {{descriptor(), POLLIN, 0}};
    if (job_) wait_for_any(descriptors);
    step();
  }
}

int Job::descriptor() const {
  std::size_t count = 0;
  int descriptor = -1;
  ASYNC_WAIT_CTX_get_all_fds(context(), nullptr, &count);
  if (count > 1) throw std::runtime_error("a wait context has more than one descriptor");
  ASYNC_WAIT_CTX_get_all_fds(context(), &descriptor, &count);
  return descriptor;
}

bool is_readable(int descriptor) {
  pollfd polled{descriptor, POLLIN, 0};
  return poll(&polled, 1, 0) == 1;
}

void in_jobs(std::size_t count, const std::function<void(std::size_t)>& body, std::size_t callers) {
  allow_many_descriptors();
  std::size_t next = 0;
  std::list<Job> jobs;
  while (jobs.size() < std::min(count, callers)) {
    jobs.emplace_back([&] {
          while (next < count) body(next++);
        })
        .step();
  }
  for (jobs.remove_if(std::mem_fn(&Job::is_finished)); !jobs.empty(); jobs.remove_if(std::mem_fn(&Job::is_finished))) {
    std::vector<pollfd> descriptors;
    descriptors.reserve(jobs.size());
    for (const Job& job : jobs) descriptors.push_back({job.descriptor(), POLLIN, 0});
    wait_for_any(descriptors);
    auto polled = descriptors.begin();
    for (Job& job : jobs) {
      if ((polled++)->revents != 0) job.step();
    }
  }
}

void in_threads(std::size_t count, const std::function<void(std::size_t)>& body, std::size_t callers) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(std::min(count, callers));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t index = next++; index < count; index = next++) body(index);
    });
  }
}

bool eventually(const std::function<bool()>& condition) {
  for (const engine::Seconds end = engine::now() + 30; engine::now() < end; usleep(1000)) {
    if (condition()) return true;
  }
  return false;
}

}  // namespace convoy::test
