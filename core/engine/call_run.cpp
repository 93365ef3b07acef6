#include "core/engine/call_run.h"

#include <algorithm>
#include <new>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/cores.h"
#include "core/base/fork.h"
#include "core/engine/blocking_call.h"

namespace convoy::engine {
namespace {

// To make a wait descriptor, add it to the application's epoll set, remove it and close it.
constexpr Seconds kNewDescriptor = 5e-6;

// A job's call lasts as long as its connection, and must hold no secret and no key meanwhile.
struct EmptiedAfterUse {
  ~EmptiedAfterUse() {
    const bool is_in_child = generation != process_generation();
    if (call.is_abandoned && !is_in_child) return;
    if (is_secret) call.requests.wipe();
    if (!is_in_child) call.requests.clear();  // A thread that is gone may have been in the middle of using its keys.
  }

  Call& call;
  const bool is_secret;
  const unsigned generation = process_generation();
};

}  // namespace

CallRun::CallRun(Parts& parts, WorkloadState& state, Task& task, std::uint64_t number)
    : parts_(parts),
      state_(state),
      task_(task),
      number_(number),
      job_context_(parts.options.pausing == Pausing::kNever ? nullptr : JobCall::current_context()),
      in_flight_(state.concurrency.enter(now_, state.lone_route.load(kRelaxed) != nullptr)) {
  state_.cpu.note_arrivals(1);
}

CallRun::~CallRun() {
  beside_devices_.leave();
  in_flight_.leave();
}

void CallRun::run() {
  const bool must_not_pause = job_context_ && parts_.options.pausing == Pausing::kAuto && !task_.may_pause();
  const Outcome outcome = must_not_pause ? offload_without_pausing() : wait_if_it_pays();
  if (outcome.is_offloaded()) return parts_.counters.count_calls(state_.operation(), outcome);
  cpu_.answer_alone(task_, outcome.is_final() ? state_.cpu.by_default() : state_.cpu.best_for(1), outcome.reason());
}

Outcome CallRun::wait_if_it_pays() {
  const bool is_job = job_context_ != nullptr;
  Destination destination = ask_policy();
  CpuChoice::Plan plan{1, 0};
  if (destination != Destination::kDevices) plan = plan_for_cpu();

  if (bool starts_probe = false;
      is_job && destination == Destination::kCpu && plan.batch == 1 && should_count_hidden_jobs(starts_probe)) {
    open_or_close_lone_route(false);
    if (const JobCall::Use job = use_job(); job && !job->let_others_join(kForever)) return Reason::kForked;
    if (starts_probe) state_.probe_ends_by = 0;
    now_ = now();
    destination = ask_policy();
    plan = plan_for_cpu();
  }
  open_or_close_lone_route(destination == Destination::kCpu && plan.batch == 1);

  const bool is_beside_devices = destination == Destination::kCpuBesideDevices;
  Outcome outcome = state_.cpu.why_by_default(is_beside_devices ? Reason::kSharedLoad : state_.offload.refusal.load());
  if (destination == Destination::kDevices) {
    outcome = send_to_devices();
    if (outcome.is_final()) return outcome;
    now_ = now();
    plan = plan_for_cpu();
  }
  if (plan.batch > 1) return hand_off([&](const auto& call) { return join_vector_batch(call, plan); });
  if (is_beside_devices) beside_devices_ = state_.offload.beside_devices.enter(now_);
  return outcome;
}

// The other calls in flight may be paused jobs of this same thread, so this one must not wait for them to join it.
Outcome CallRun::offload_without_pausing() {
  job_context_ = nullptr;
  if (!parts_.options.offloads_every_call()) return Reason::kBelowCrossover;
  return ask_policy() == Destination::kDevices ? send_to_devices() : state_.cpu.why_by_default(state_.offload.refusal);
}

Destination CallRun::ask_policy() {
  const OffloadPolicy& policy = parts_.pool.policy();
  if (policy.is_review_due(state_, now_)) parts_.pool.review(state_, state_.load_of_calls());
  const Destination destination = policy.destination_of_call(state_, number_);
  const bool would_block_other_jobs = destination == Destination::kDevices && parts_.pool.service() && job_context_ &&
                                      JobCall::expects_callback(job_context_);
  return would_block_other_jobs && !parts_.options.offloads_every_call() ? Destination::kCpu : destination;
}

// A TLS server has a new wait context for each connection. Its descriptor may cost more than the largest batch saves.
bool CallRun::is_too_cheap_for_a_new_descriptor() const {
  return job_context_ && !parts_.options.share_descriptor && JobCall::lacks_descriptor(job_context_) &&
         state_.cpu.plan({SIZE_MAX, 1, kJobHandOff + kNewDescriptor}).batch == 1;
}

CpuChoice::Plan CallRun::plan_for_cpu() const {
  const CpuChoice::Plan plan = state_.cpu.plan(state_.load_beside(job_context_ != nullptr));
  return plan.batch > 1 && is_too_cheap_for_a_new_descriptor() ? state_.cpu.plan({1, 1, 0}) : plan;
}

// Probes take under 1% of the jobs' time, and none if no number of jobs could gain from pausing. They give
// descriptors to contexts that last, whose later calls then gather.
bool CallRun::should_count_hidden_jobs(bool& starts_probe) {
  if (now_ < state_.probe_ends_by.load(kRelaxed)) return true;
  Seconds due = state_.next_probe.load(kRelaxed);
  if (now_ < due || !state_.cpu.is_past_start_up()) return false;
  const Seconds pause = kJobHandOff + (is_too_cheap_for_a_new_descriptor() ? kNewDescriptor : 0);
  const Seconds interval = std::clamp(200 * pause * real(state_.concurrency.peak()), 0.002, 0.5);
  if (!state_.next_probe.compare_exchange_strong(due, now_ + interval, kRelaxed)) return false;

  const Reason refusal = state_.offload.refusal.load(kRelaxed);
  const bool has_no_device = parts_.options.offloads_every_call() || refusal == Reason::kNoDevice ||
                             refusal == Reason::kUnsupported || refusal == Reason::kForked;
  Load any_number = state_.load_beside(true);
  any_number.requests = SIZE_MAX;
  starts_probe = !has_no_device || state_.cpu.plan(any_number).batch > 1;
  if (starts_probe) state_.probe_ends_by = now_ + ConcurrencyEstimate::kWindow;  // The job may never be resumed.
  return starts_probe;
}

// It opens once the costs are known, if no other kind of caller has anything to wait for either.
void CallRun::open_or_close_lone_route(bool may_be_open) {
  const CpuChoice::Route* route = nullptr;
  if (may_be_open && parts_.options.is_measuring() && state_.cpu.is_past_start_up() &&
      now_ >= state_.probe_ends_by.load(kRelaxed) && state_.cpu.plan(state_.load_of_calls()).batch == 1) {
    route = &state_.cpu.best_for(1);
    if (!route->cost.is_settled()) route = nullptr;
  }
  if (state_.lone_route.load(kRelaxed) != route) state_.lone_route.store(route, kRelaxed);
}

JobCall::Use CallRun::use_job() const {
  return {job_context_, {parts_.options.share_descriptor, parts_.pool.service() != nullptr}, in_flight_};
}

template <class Send>
Outcome CallRun::hand_off(const Send& send) {
  const auto exchange = [&](const std::shared_ptr<Call>& call) -> Outcome {
    const EmptiedAfterUse emptied{*call, state_.workload.traits().secret};
    if (!task_.encode(0, call->requests)) return Reason::kUnsupported;
    const Outcome outcome = send(call);
    if (outcome.is_offloaded()) task_.decode(0, call->requests[0]);
    return outcome;
  };
  if (!job_context_) return exchange(std::make_shared<BlockingCall>());
  const JobCall::Use job = use_job();
  return job ? exchange(job.call()) : Reason::kNoResources;
}

Outcome CallRun::send_to_devices() {
  return hand_off([&](const std::shared_ptr<Call>& call) -> Outcome {
    const bool is_looked_after = !job_context_ || parts_.pool.paused_jobs().add(call);
    if (parts_.pool.service()) return send_to_service(*call);
    if (!is_looked_after) return Reason::kOverloaded;
    if (const auto refusal = parts_.pool.submit(state_, call, now_)) return *refusal;
    if (!job_context_ && !parts_.pool.await(static_cast<BlockingCall&>(*call))) return Reason::kOverloaded;
    if (!call->wait()) return Reason::kForked;
    if (job_context_ && static_cast<JobCall&>(*call).is_given_up()) return Reason::kOverloaded;
    call->requests.prefetch();
    parts_.pool.waker().help();
    return call->outcomes[0];
  });
}

Outcome CallRun::send_to_service(Call& call) {
  std::unique_ptr<Exchange> exchange = parts_.pool.service()->send(state_.workload, call);
  if (exchange && !call.wait_for(std::move(exchange))) return Reason::kForked;
  if (call.outcomes[0].is_offloaded()) {
    state_.offload.client.time_with_service.fetch_add(call.time_with_service, kRelaxed);
    state_.offload.client.answered.fetch_add(1, kRelaxed);
  }
  return call.outcomes[0];
}

// Whoever takes the batch may be held up for any time. So a thread waits for it only about as long as the scheduler
// could explain, and a job not at all. The call is then left to the batch, and its caller starts again alone.
Outcome CallRun::join_vector_batch(const std::shared_ptr<Call>& call, const CpuChoice::Plan& plan) {
  if (!job_context_ && parts_.options.cores == 0) note_current_core();
  call->is_computed.store(false, kRelaxed);
  call->outcomes.assign(1, Reason::kFault);
  call->arrival = now_;
  Calls batch = gathering_.add(call, plan.batch);
  if (batch.empty()) {
    if (!call->let_others_join(now_ + parts_.options.max_wait)) return Reason::kForked;
    if (call->is_computed) return call->outcomes[0];
    batch = gathering_.take_batch_of(call);
    if (batch.empty()) {
      if (!job_context_) call->let_others_join(now() + 4 * plan.per_request * real(plan.batch) + kLostTurns);
      if (call->is_computed) return call->outcomes[0];
      call->is_abandoned = true;
      return Reason::kOverloaded;
    }
    Load came = state_.load_beside(job_context_ != nullptr);
    came.requests = batch.size();
    if (!job_context_ || state_.cpu.plan(came).batch == 1) state_.concurrency.expect_fewer(now());
  }
  compute_vector_batch(batch);
  return call->outcomes[0];
}

// Other callers depend on this one, so it answers them all whatever goes wrong.
void CallRun::compute_vector_batch(const Calls& batch) noexcept {
  const CancellationDeferred deferred;
  std::vector<Item> items;
  Outcome outcome = state_.cpu.why_by_default(Reason::kBelowCrossover);
  try {
    if (state_.cpu.best_for(batch.size()).candidate) {
      parts_.counters.count_wait(state_.operation(), parts_.vector_route, batch.front()->arrival);
      items.reserve(batch.size());
      for (const auto& call : batch) items.push_back(call->requests[0]);
      outcome = cpu_.compute(items);
    }
  } catch (const std::bad_alloc&) {
    outcome = Reason::kNoResources;
  }
  for (std::size_t i = 0; i < batch.size(); ++i) {
    batch[i]->outcomes[0] = items.empty() ? outcome : outcome_of(items[i], outcome);
    batch[i]->is_computed.store(true, std::memory_order_release);
    if (!job_context_) batch[i]->wake();
  }
}

}  // namespace convoy::engine
