// Takes a single call that may have something to wait for: a device, the service, or others to share a batch with.
// Whatever those do not answer, it computes alone.
#pragma once

#include <openssl/async.h>

#include <cstdint>
#include <memory>

#include "core/engine/job_call.h"
#include "core/engine/parts.h"

namespace convoy::engine {

// The call counts as in flight while this lives.
class CallRun {
 public:
  CallRun(Parts& parts, WorkloadState& state, Task& task, std::uint64_t number);
  CallRun(const CallRun&) = delete;
  ~CallRun();

  // Answers the call, and counts it.
  void run();

 private:
  // These return who answered, or else why nobody did.
  Outcome wait_if_it_pays();
  Outcome offload_without_pausing();
  Outcome send_to_devices();
  Outcome send_to_service(Call& call);
  Outcome join_vector_batch(const std::shared_ptr<Call>& call, const CpuChoice::Plan& plan);

  // Encodes the task into a call that this caller can wait on, lets `send` get it answered, and decodes the answer.
  template <class Send>
  Outcome hand_off(const Send& send);

  Destination ask_policy();
  bool is_too_cheap_for_a_new_descriptor() const;
  CpuChoice::Plan plan_for_cpu() const;
  bool should_count_hidden_jobs(bool& starts_probe);
  void compute_vector_batch(const Calls& batch) noexcept;
  void open_or_close_lone_route(bool may_be_open);
  JobCall::Use use_job() const;

  Parts& parts_;
  WorkloadState& state_;
  Task& task_;
  const std::uint64_t number_;
  const CpuWork cpu_{parts_, state_, number_};
  ASYNC_WAIT_CTX* job_context_;  // Null unless the caller is a job that may be paused.
  VectorQueue& gathering_ = job_context_ ? state_.gathering_jobs.of_this_thread() : state_.gathering_threads;
  Seconds now_ = now();  // When the call last stopped waiting.
  const FadingCount::Entry in_flight_;
  FadingCount::Entry beside_devices_;
};

}  // namespace convoy::engine
