#include "batch/engine.h"

#include <sched.h>

#include <utility>

#include "batch/array_run.h"
#include "batch/blocking_call.h"
#include "batch/job_call.h"
#include "batch/worker_pool.h"

namespace convoy::batch {
namespace {

// Reading a thread's CPU clock is a system call, so the CPU's cost is only sampled.
constexpr std::uint32_t kTimeOneCallIn = 64;

// A caller's stay in a lane.
class Visit {
 public:
  Visit(WorkloadQueue& lane, Seconds now) : lane_(lane), number_(lane.crowd.enter(thread_ordinal(), now)) {}
  ~Visit() {
    if (is_helping_) --lane_.helpers;
    lane_.crowd.leave();
  }

  void compute(Task& task, Outcome why) {
    is_helping_ = why == Reason::kSharedLoad;
    if (number_ % kTimeOneCallIn != 0) return task.compute(0);
    const Seconds start = thread_cpu_time();
    task.compute(0);
    lane_.learn_cpu_cost(thread_cpu_time() - start);
  }

 private:
  WorkloadQueue& lane_;
  const std::uint32_t number_;
  bool is_helping_ = false;
};

// Returns false if the caller came back in the child of a fork.
bool look_for_others(WorkloadQueue& lane, const Options& options, Seconds now) {
  ASYNC_WAIT_CTX* context = JobCall::current_context();
  const WorkloadQueue::Look look = lane.should_look(context != nullptr, now);
  if (look == WorkloadQueue::Look::kNo) return true;
  bool is_same_process = true;
  if (!context) {
    sched_yield();
  } else if (const JobCall::Use job{context, options.share_descriptor}) {
    is_same_process = job->step_aside(lane.crowd);
  }
  if (look == WorkloadQueue::Look::kAsScout) lane.scout_returned();
  return is_same_process;
}

// Submits the task, and takes the result once `wait` says that it is there.
template <class Wait>
Outcome travel(WorkerPool& pool, WorkloadQueue& lane, Task& task, const std::shared_ptr<Call>& call, Seconds now,
               const Wait& wait) {
  call->requests.clear();
  if (!task.encode(0, call->requests)) return Reason::kUnsupported;
  const auto refusal = pool.submit(lane, call, now);
  if (!refusal && !wait()) return Reason::kForked;
  pool.waker().help();
  if (call->is_abandoned) return Reason::kFault;

  const Outcome outcome = refusal ? Outcome(*refusal) : call->outcomes[0];
  if (outcome.is_offloaded()) task.decode(0, call->requests[0]);

  // A job's call lasts as long as its connection, and must hold no secret and no key meanwhile.
  if (lane.workload.traits().secret) call->requests.wipe();
  call->requests.clear();
  return outcome;
}

}  // namespace

Engine::Engine(Options options, std::vector<Finder> finders, Reason without_device)
    : pool_(std::make_shared<WorkerPool>(std::move(options), std::move(finders), without_device)),
      options_(pool_->options()),
      counters_(pool_->counters()) {}

void Engine::run(const Workload& workload, Task& task) {
  const Workload::Traits& traits = workload.traits();
  const bool is_too_quick = !options_.crossover && traits.cpu_seconds < 2 * kJobHandOff;
  if (is_too_quick || !is_enabled(traits.operation)) {
    task.compute(0);
    return counters_.count_calls(traits.operation,
                                 is_enabled(traits.operation) ? Reason::kBelowCrossover : Reason::kDisabled);
  }
  WorkloadQueue& lane = pool_->lane_for(workload);
  const Seconds arrival = now();
  Visit visit(lane, arrival);
  const Outcome outcome = offload(lane, task, arrival);
  if (!outcome.is_offloaded()) visit.compute(task, outcome);
  counters_.count_calls(traits.operation, outcome);
}

bool Engine::is_crowd_enough(WorkloadQueue& lane, Seconds now) {
  const std::size_t crowd = std::max<std::size_t>(lane.crowd.peak(), 1);
  if (crowd < options_.crossover.value_or(2)) return false;
  if (now >= lane.next_review || (options_.offloads_every_call() && lane.crossover == kNever)) pool_->review(lane);
  return crowd >= lane.crossover;
}

Outcome Engine::offload(WorkloadQueue& lane, Task& task, Seconds arrival) {
  if (!is_crowd_enough(lane, arrival)) {
    const Reason reason = lane.refusal;
    const bool may_change = reason == Reason::kBelowCrossover || reason == Reason::kStarting ||
                            reason == Reason::kFault || reason == Reason::kNoResources;
    if (!may_change || options_.offloads_every_call()) return reason;
    if (!look_for_others(lane, options_, arrival)) return Reason::kForked;
    if (lane.crowd.peak() < 2 || !is_crowd_enough(lane, arrival = now())) return lane.refusal.load();
  }
  if (ASYNC_WAIT_CTX* context = JobCall::current_context()) {
    const JobCall::Use job(context, options_.share_descriptor);
    if (!job) return Reason::kNoResources;
    const Outcome outcome = travel(*pool_, lane, task, job.call(), arrival, [&] { return job->wait(lane.crowd); });
    // Replaces an abandoned call now, so that its key and its secrets go as soon as the device lets go of them.
    if (outcome == Reason::kFault) JobCall::of(context, options_.share_descriptor);
    return outcome;
  }
  const auto call = std::make_shared<BlockingCall>();
  return travel(*pool_, lane, task, call, arrival, [&] { return call->wait(), true; });
}

void Engine::run_array(const Workload& workload, Task& task, std::size_t count) {
  ArrayRun(*pool_, pool_->lane_for(workload), task, count, is_enabled(workload.traits().operation)).run();
}

void Engine::forget_dead_keys() { pool_->forget_dead_keys(); }
void Engine::stop() { pool_->stop(); }
bool Engine::has_spoiled_forks() const { return pool_->has_spoiled_forks(); }

}  // namespace convoy::batch
