// Takes one call along the route that the router chooses, and from there to the CPU if that route does not answer.
#pragma once

#include <openssl/async.h>

#include <cstdint>
#include <memory>

#include "core/engine/cpu_work.h"
#include "core/engine/task.h"
#include "core/engine/wake_fd.h"
#include "core/engine/worker_pool.h"

namespace convoy::engine {

// The call counts as in flight while this lives.
class CallRun {
 public:
  CallRun(WorkerPool& pool, WorkloadState& state, Task& task);
  CallRun(const CallRun&) = delete;
  ~CallRun();

  // Returns who answered.
  Outcome run();

 private:
  Outcome offload();
  Outcome offload_without_pausing();
  Router::Destination ask_router();
  bool count_hidden_jobs();

  // Encodes the task into a call that this caller can wait on, lets `send` get it answered, and decodes the answer.
  template <class Send>
  Outcome hand_off(const Send& send);
  template <class Send>
  Outcome exchange(Call& call, const Send& send);

  Outcome send_to_devices(const std::shared_ptr<Call>& call);
  Outcome send_to_service(Call& call);
  Outcome join_vector_batch(const std::shared_ptr<Call>& call, std::size_t size);
  void compute_vector_batch(const Calls& batch, const Call& own) noexcept;
  Outcome compute_alone_in_vector_code();

  WakeFd::Kind wake_fd_kind() const { return {pool_.options().share_descriptor, pool_.service() != nullptr}; }
  Timing timing(bool is_always_timed) const;

  WorkerPool& pool_;
  const Router& router_;
  WorkloadState& state_;
  Task& task_;
  ASYNC_WAIT_CTX* job_context_;  // Null unless the caller is a job that may be paused.
  const CpuWork cpu_{pool_, state_};
  Seconds now_ = now();  // When the call last came to the router.
  const std::uint64_t number_;
  bool is_beside_devices_ = false;
};

}  // namespace convoy::engine
