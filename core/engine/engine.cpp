#include "core/engine/engine.h"

#include <new>
#include <optional>
#include <utility>

#include "core/base/cancellation.h"
#include "core/engine/array_run.h"
#include "core/engine/call_run.h"
#include "core/engine/parts.h"
#include "core/engine/served_call.h"

namespace convoy::engine {
namespace {

struct CountedAsAlone {
  explicit CountedAsAlone(ConcurrencyEstimate::ThreadCalls& thread) : alone(thread.alone) { ++alone; }
  ~CountedAsAlone() { --alone; }

  std::atomic<std::uint32_t>& alone;
};

}  // namespace

Engine::Engine(Options options, const Backends& backends)
    : parts_(std::make_shared<Parts>(std::move(options), backends)),
      options_(parts_->options),
      counters_(parts_->counters) {}

void Engine::run(const Workload& workload, Task& task) {
  const std::size_t operation = workload.traits().operation;
  const bool is_over_before_a_hand_off = options_.is_measuring() && workload.traits().cpu_seconds <= kJobHandOff;
  if (!options_.is_enabled(operation) || is_over_before_a_hand_off) {
    task.compute(0);
    return counters_.count_calls(operation,
                                 options_.is_enabled(operation) ? Reason::kBelowCrossover : Reason::kDisabled);
  }
  WorkloadState& state = parts_->states.of(workload);
  ConcurrencyEstimate::ThreadCalls& thread = state.concurrency.of_this_thread();
  const std::uint64_t number = thread.arrive(1);
  const CpuChoice::Route* route = state.lone_route.load(kRelaxed);
  if (!route || route->is_sample(number)) return CallRun(*parts_, state, task, number).run();

  const CountedAsAlone counted(thread);
  const Reason reason = route->candidate ? Reason::kBelowCrossover : state.cpu.why_by_default(state.offload.refusal);
  CpuWork(*parts_, state, number).answer_alone(task, *route, reason);
}

void Engine::run_array(const Workload& workload, Task& task, std::size_t count) {
  if (count == 0) return;
  const CancellationDeferred deferred;
  ArrayRun(*parts_, parts_->states.of(workload), task, count).run();
}

void Engine::serve(const Workload& workload, const std::shared_ptr<ServedCall>& call) {
  WorkloadState& state = parts_->states.of(workload);
  WorkerPool& pool = parts_->pool;
  const Seconds arrival = now();
  call->outcomes.reserve(call->requests.size());
  call->arrive(state, counters_, arrival);
  std::optional<Reason> refusal = state.offload.refusal;
  try {
    if (pool.policy().is_review_due(state, arrival)) pool.review(state, state.load_of_calls());
    if (state.offload.may_leave_cpu) refusal = pool.submit(state, call, arrival);
  } catch (const std::bad_alloc&) {
    refusal = Reason::kNoResources;
  }
  if (!refusal) return;
  call->outcomes.assign(call->requests.size(), *refusal);
  call->wake();
}

Offer Engine::make_offer(const Workload& workload, const HostLoad& host) {
  WorkloadState& state = parts_->states.of(workload);
  return state.offload.may_leave_cpu ? parts_->pool.make_offer(state, host) : Offer{.refusal = state.offload.refusal};
}

Seconds Engine::device_time(const Workload& workload, RequestBuffer& requests) {
  double typical_requests = 0;
  for (std::size_t i = 0; i < requests.size(); ++i) typical_requests += workload.relative_cost(requests[i]);
  return typical_requests * parts_->states.of(workload).offload.served.device_time.load(kRelaxed);
}

bool Engine::has_lost_every_device() const { return parts_->pool.has_lost_every_device(); }
void Engine::forget_key(std::uint64_t serial) { parts_->pool.forget_key(serial); }
void Engine::stop() { parts_->pool.stop(); }
bool Engine::has_spoiled_forks() const { return parts_->pool.has_spoiled_forks(); }

}  // namespace convoy::engine
