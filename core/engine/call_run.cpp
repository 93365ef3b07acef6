#include "core/engine/call_run.h"

#include <new>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/fork.h"
#include "core/engine/blocking_call.h"
#include "core/engine/job_call.h"

namespace convoy::engine {
namespace {

using Destination = Router::Destination;
using Progress = Call::Progress;

constexpr std::uint64_t kTimeOneCallIn = 64;

// A job's call lasts as long as its connection, and must hold no secret and no key meanwhile.
struct EmptiedAfterUse {
  ~EmptiedAfterUse() {
    // In the child of a fork, a thread that is gone may have been in the middle of using it.
    if (generation != process_generation() || call.is_abandoned) return;
    if (is_secret) call.requests.wipe();
    call.requests.clear();
  }

  Call& call;
  const bool is_secret;
  const unsigned generation = process_generation();
};

}  // namespace

CallRun::CallRun(WorkerPool& pool, WorkloadState& state, Task& task)
    : pool_(pool),
      router_(pool.router()),
      state_(state),
      task_(task),
      job_context_(pool.options().pausing == Pausing::kNever ? nullptr : JobCall::current_context()),
      number_(state.arrivals.fetch_add(1, std::memory_order_relaxed)) {
  state_.concurrency.enter(thread_ordinal(), now_);
}

CallRun::~CallRun() {
  if (is_beside_devices_) --state_.on_cpu;
  state_.concurrency.leave();
}

Outcome CallRun::run() {
  const bool must_not_pause = job_context_ && pool_.options().pausing == Pausing::kAuto && !task_.may_pause();
  const Outcome outcome = must_not_pause ? offload_without_pausing() : offload();
  if (!outcome.is_offloaded()) {
    // Where the vector code does most of the work, the default provider's few calls are all needed as samples.
    const bool is_rare = state_.vector.health == WorkloadState::Vector::Health::kSound && state_.concurrency.peak() > 1;
    cpu_.compute_by_default(task_, 0, 1, timing(is_rare || !state_.default_cost.is_settled()));
  }
  return outcome;
}

Outcome CallRun::offload() {
  Destination destination = ask_router();
  if (destination == Destination::kCpu && job_context_) {
    if (!count_hidden_jobs()) return Reason::kForked;
    destination = ask_router();
  }

  Outcome outcome = state_.why_by_default(state_.refusal);
  if (destination == Destination::kDevices) {
    outcome = hand_off([&](const auto& call) { return send_to_devices(call); });
    if (outcome.is_final()) return outcome;
    now_ = now();
  } else if (destination == Destination::kCpuBesideDevices) {
    outcome = Reason::kSharedLoad;
  }

  const std::size_t size = router_.choose_cpu_route(state_, router_.load_of_calls(state_), now_).vector_batch;
  if (size > 1) return hand_off([&](const auto& call) { return join_vector_batch(call, size); });
  is_beside_devices_ = destination == Destination::kCpuBesideDevices;
  if (is_beside_devices_) ++state_.on_cpu;
  return size == 1 ? compute_alone_in_vector_code() : outcome;
}

// The other calls in flight may be paused jobs of this same thread, so this one must not wait for them to join it.
Outcome CallRun::offload_without_pausing() {
  job_context_ = nullptr;
  Outcome outcome = Reason::kBelowCrossover;
  if (pool_.options().offloads_every_call()) {
    const bool has_device = ask_router() == Destination::kDevices;
    outcome = has_device ? hand_off([&](const auto& call) { return send_to_devices(call); })
                         : state_.why_by_default(state_.refusal);
    if (outcome.is_final()) return outcome;
  }
  const Load alone{.requests = 1, .cores = 1, .hand_off = 0};
  return router_.choose_cpu_route(state_, alone, now_).vector_batch == 1 ? compute_alone_in_vector_code() : outcome;
}

Destination CallRun::ask_router() {
  if (router_.is_review_due(state_, now_)) pool_.review(state_, router_.load_of_calls(state_));
  const Destination destination = router_.destination_of_call(state_, number_);
  const bool would_block_other_jobs = pool_.service() && job_context_ && JobCall::expects_callback(job_context_);
  return would_block_other_jobs && !pool_.options().offloads_every_call() ? Destination::kCpu : destination;
}

// Returns false if the job came back in the child of a fork.
bool CallRun::count_hidden_jobs() {
  const Router::Probe probe = router_.probe_for_job(state_, now_);
  if (probe == Router::Probe::kNone) return true;
  const JobCall::Use job(job_context_, wake_fd_kind(), state_);
  if (job && !job->let_others_join(kForever)) return false;
  if (probe == Router::Probe::kStart) Router::end_probe(state_);
  now_ = now();
  return true;
}

template <class Send>
Outcome CallRun::hand_off(const Send& send) {
  if (!job_context_) {
    const std::shared_ptr<Call> call = std::make_shared<BlockingCall>();
    return exchange(*call, [&] { return send(call); });
  }
  const JobCall::Use job(job_context_, wake_fd_kind(), state_);
  if (!job) return Reason::kNoResources;
  return exchange(*job.call(), [&] { return send(job.call()); });
}

template <class Send>
Outcome CallRun::exchange(Call& call, const Send& send) {
  const EmptiedAfterUse emptied{call, state_.workload.traits().secret};
  if (!task_.encode(0, call.requests)) return Reason::kUnsupported;
  const Outcome outcome = send();
  if (outcome.is_offloaded()) task_.decode(0, call.requests[0]);
  return outcome;
}

Outcome CallRun::send_to_devices(const std::shared_ptr<Call>& call) {
  if (pool_.service()) return send_to_service(*call);
  if (const auto refusal = pool_.submit(state_, call, now_)) return *refusal;
  if (!call->wait()) return Reason::kForked;
  call->requests.prefetch();
  pool_.waker().help();
  return call->outcomes[0];
}

Outcome CallRun::send_to_service(Call& call) {
  std::unique_ptr<Exchange> exchange = pool_.service()->send(state_.workload, call);
  if (exchange && !call.wait_for(std::move(exchange))) return Reason::kForked;
  if (call.outcomes[0].is_offloaded()) {
    state_.client.time_with_service.fetch_add(call.time_with_service, kRelaxed);
    state_.client.answered.fetch_add(1, kRelaxed);
  }
  return call.outcomes[0];
}

Outcome CallRun::join_vector_batch(const std::shared_ptr<Call>& call, std::size_t size) {
  call->progress = Progress::kPending;
  call->outcomes.assign(1, Reason::kFault);
  call->arrival = now_;
  Calls batch = state_.vector_queue.add(call, size);
  if (batch.empty()) {
    if (!call->let_others_join(now_ + pool_.options().max_wait)) return Reason::kForked;
    if (call->progress != Progress::kAnswered) batch = state_.vector_queue.take_batch_of(*call);
    if (batch.empty()) return call->wait_until_answered() ? call->outcomes[0] : Reason::kForked;
  }
  compute_vector_batch(batch, *call);
  return call->outcomes[0];
}

// Other callers depend on this one, so it answers them all whatever goes wrong.
void CallRun::compute_vector_batch(const Calls& batch, const Call& own) noexcept {
  const CancellationDeferred deferred;
  std::vector<Item> items;
  Outcome outcome = Reason::kBelowCrossover;
  try {
    if (router_.is_worth_a_vector_batch(state_, batch.size())) {
      pool_.counters().count_wait(state_.operation(), pool_.vector_route(), batch.front()->arrival);
      items.reserve(batch.size());
      for (const auto& call : batch) items.push_back(call->requests[0]);
      outcome = cpu_.run_vector_batch(items, Timing::kCpuTime);
    } else {
      state_.concurrency.expect_fewer();
    }
  } catch (const std::bad_alloc&) {
    outcome = Reason::kNoResources;
  }
  for (std::size_t i = 0; i < batch.size(); ++i) {
    Call& call = *batch[i];
    call.outcomes[0] = items.empty() ? outcome : outcome_of(items[i], outcome);
    if (&call != &own) call.announce_answer();
  }
}

Outcome CallRun::compute_alone_in_vector_code() {
  BlockingCall call;
  return exchange(call, [&] {
    Item item = call.requests[0];
    const Outcome outcome = cpu_.run_vector_batch({&item, 1}, timing(!state_.vector.cost.is_settled(1)));
    return outcome_of(item, outcome);
  });
}

// Only a sample of the work is timed. A lone caller is taken to keep its core, until it reports to a service.
Timing CallRun::timing(bool is_always_timed) const {
  if (!is_always_timed && number_ % kTimeOneCallIn != 0) return Timing::kNone;
  return state_.concurrency.peak() > 1 || (pool_.service() && state_.next_review > 0) ? Timing::kCpuTime
                                                                                      : Timing::kWallClock;
}

}  // namespace convoy::engine
