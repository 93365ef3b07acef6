// The ways in which calls come to overlap: ASYNC jobs and threads.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "core/base/owned.h"

namespace convoy::test {

bool is_readable(int descriptor);

// One ASYNC job with a wait context of its own. The body runs on a 32 KB stack, and must not throw.
class Job {
 public:
  explicit Job(std::function<void()> body) : body_(std::move(body)) {}

  // Starts or resumes the job, and returns whether it has finished.
  bool step();
  bool is_finished() const { return is_finished_; }

  // Waits for the job's descriptor and resumes it, until it has finished.
  void finish();

  ASYNC_WAIT_CTX* context() const { return context_.get(); }
  void free_context() { context_.reset(); }

  // -1 until the job has one.
  int descriptor() const;
  bool is_ready() const { return is_readable(descriptor()); }

 private:
  std::function<void()> body_;
  Owned<ASYNC_WAIT_CTX> context_{ASYNC_WAIT_CTX_new()};
  ASYNC_JOB* job_ = nullptr;
  bool is_finished_ = false;
};

// Both call body(0) to body(count - 1), with up to `callers` of them in flight. The jobs share the calling thread, and
// are resumed only when their descriptors say so.
void in_jobs(std::size_t count, const std::function<void(std::size_t)>& body, std::size_t callers = 1000);
void in_threads(std::size_t count, const std::function<void(std::size_t)>& body, std::size_t callers = 64);

// Whether the condition comes true within half a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace convoy::test
