#include "core/engine/engine.h"

#include <new>
#include <optional>
#include <utility>

#include "core/base/cancellation.h"
#include "core/engine/array_run.h"
#include "core/engine/call_run.h"
#include "core/engine/served_call.h"
#include "core/engine/worker_pool.h"

namespace convoy::engine {

struct Parts : WorkerPool {
  using WorkerPool::WorkerPool;
};

Engine::Engine(Options options, const Backends& backends)
    : parts_(std::make_shared<Parts>(std::move(options), backends)),
      options_(parts_->options()),
      counters_(parts_->counters()) {}

void Engine::run(const Workload& workload, Task& task) {
  const std::size_t operation = workload.traits().operation;
  if (options_.is_enabled(operation) && parts_->router().is_worth_routing(workload)) {
    return counters_.count_calls(operation, CallRun(*parts_, parts_->state_of(workload), task).run());
  }
  task.compute(0);
  counters_.count_calls(operation, options_.is_enabled(operation) ? Reason::kBelowCrossover : Reason::kDisabled);
}

void Engine::run_array(const Workload& workload, Task& task, std::size_t count) {
  if (count == 0) return;
  const CancellationDeferred deferred;
  ArrayRun(*parts_, parts_->state_of(workload), task, count, options_.is_enabled(workload.traits().operation)).run();
}

void Engine::serve(const Workload& workload, const std::shared_ptr<ServedCall>& call) {
  WorkloadState& state = parts_->state_of(workload);
  const Router& router = parts_->router();
  const Seconds arrival = now();
  call->outcomes.reserve(call->requests.size());
  call->arrive(state, counters_, arrival);
  std::optional<Reason> refusal = Reason::kDisabled;
  try {
    if (options_.is_enabled(state.operation())) {
      if (router.is_review_due(state, arrival)) parts_->review(state, router.load_of_calls(state));
      refusal = parts_->submit(state, call, arrival);
    }
  } catch (const std::bad_alloc&) {
    refusal = Reason::kNoResources;
  }
  if (!refusal) return;
  call->outcomes.assign(call->requests.size(), *refusal);
  call->wake();
}

Offer Engine::make_offer(const Workload& workload, const HostLoad& host) {
  if (!options_.is_enabled(workload.traits().operation)) return {.refusal = Reason::kDisabled};
  return parts_->make_offer(parts_->state_of(workload), host);
}

Seconds Engine::device_time(const Workload& workload, RequestBuffer& requests) {
  double typical_requests = 0;
  for (std::size_t i = 0; i < requests.size(); ++i) typical_requests += workload.relative_cost(requests[i]);
  return typical_requests * parts_->state_of(workload).served.device_time.load(kRelaxed);
}

bool Engine::has_lost_every_device() const { return parts_->has_lost_every_device(); }

void Engine::forget_key(std::uint64_t serial) {
  parts_->service() ? parts_->service()->forget_key(serial) : parts_->forget_dead_keys();
}

void Engine::stop() { parts_->stop(); }
bool Engine::has_spoiled_forks() const { return parts_->has_spoiled_forks(); }

}  // namespace convoy::engine
