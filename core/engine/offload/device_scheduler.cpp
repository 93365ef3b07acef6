#include "core/engine/offload/device_scheduler.h"

#include <algorithm>
#include <utility>

namespace convoy::engine {
namespace {

// A device's cost is measured again, if there is demand, when no batch has confirmed it for this long.
constexpr Seconds kDeviceCostIsFreshFor = 0.4;

// How many of the queued requests a device should take: as many as it finishes before any other could finish them all,
// so that a slow device helps a fast one and never holds it up. May be 0.
std::size_t fair_share(const DeviceEstimate& device, std::span<const DeviceEstimate> devices, std::size_t queued) {
  Seconds soonest_other = kForever;
  for (const DeviceEstimate& other : devices) {
    if (&other != &device) soonest_other = std::min(soonest_other, other.wait + other.work_for(queued));
  }
  std::size_t share = std::min(queued, device.capacity);
  while (share > 0 && device.wait + device.work_for(share) > soonest_other) share /= 2;
  return share;
}

void start(DeviceState& device, Assignment& assignment, Assignment::Kind kind, WorkloadState* state, Seconds now,
           Seconds expected) {
  device.assignments.push_back(&assignment);
  assignment.kind = kind;
  assignment.state = state;
  assignment.started = now;
  assignment.expected_end = now + expected;
}

// Waiting for longer than half a batch's latency loses more than a larger batch gains. But where a service's batch
// takes its time from busy cores, only a full one gains anything.
Seconds time_to_gather(const DeviceEstimate& device, const WorkloadState& state) {
  if (state.options.is_measuring()) return std::min(state.options.max_wait, device.cost.fixed / 2);
  if (!device.shares_cores || !state.offload.served.host.is_busy()) return state.options.max_wait;
  return std::max(state.options.max_wait, state.offload.served.host.time_to_gather(
                                              std::min(device.capacity, state.offload.served.host.callers)));
}

// The calls in flight now, and not the recent peak, show whether the load that chose the devices is still there.
std::optional<Reason> why_not_launch(std::span<const DeviceEstimate> devices, const WorkloadState& state,
                                     const WorkloadQueue::Contents& queued, Seconds now) {
  if (std::ranges::min(devices, {}, &DeviceEstimate::wait).wait > state.options.deadline) return Reason::kOverloaded;
  if (queued.array_pieces > 0) return std::nullopt;
  if (!state.options.is_measuring()) {
    return queued.requests >= *state.options.crossover ? std::nullopt : std::optional(Reason::kBelowCrossover);
  }
  Load load = state.load_of_calls();
  load.requests = std::max(state.concurrency.in_flight(now), queued.requests);
  Reason reason = Reason::kBelowCrossover;
  for (DeviceEstimate device : devices) {
    if (is_sooner(device, state, load, 1, true)) return std::nullopt;
    device.wait = 0;
    if (is_sooner(device, state, load, 1, true)) reason = Reason::kOverloaded;
  }
  return reason;
}

}  // namespace

std::size_t DeviceScheduler::expected_callers(const WorkloadState& state, Seconds now) {
  const ConcurrencyEstimate& concurrency = state.concurrency;
  if (now < concurrency.grew_at() + state.options.max_wait) return SIZE_MAX;
  const std::size_t callers = std::max(
      {concurrency.peak(), concurrency.in_flight(now), state.offload.served.callers_on_busy_host.load(kRelaxed)});
  return callers - std::min(callers, state.offload.beside_devices.read(now));
}

DeviceScheduler::Assigned DeviceScheduler::assign(DeviceState& device, Assignment& assignment, Seconds now,
                                                  CallList& answered) {
  assignment.size = 0;
  if (!device.can_take_more()) return {};
  if (assign_chore(device, assignment, now)) return {.has_work = true};

  Seconds ask_again = now < device.rest_until ? device.rest_until : kForever;
  Seconds oldest = kForever;
  WorkloadState* chosen = nullptr;
  for (WorkloadState& state : states_) {
    if (!device.serves(state)) continue;
    const Verdict verdict = judge_queue(device, state, now);
    ask_again = std::min(ask_again, verdict.ask_again);
    if (verdict.hand_back) {
      state.offload.queue.hand_back(*verdict.hand_back, answered);
      if (verdict.hand_back == Reason::kBelowCrossover) state.concurrency.expect_fewer(now);
      policy_.publish(state, now, answered);
    } else if (verdict.take > 0 && state.offload.queue.contents().oldest_arrival < oldest) {
      oldest = state.offload.queue.contents().oldest_arrival;
      chosen = &state;
      assignment.size = verdict.take;
    }
  }
  if (chosen) {
    chosen->offload.queue.take(assignment.size, assignment.slices);
    const Seconds expected = device.support_for(*chosen).cost.time_of(assignment.size);
    start(device, assignment, Assignment::Kind::kBatch, chosen, now, expected);
    return {.has_work = true};
  }
  if (ask_again != kForever || !device.assignments.empty()) return {.ask_again = ask_again};
  if (now < device.used_at + options_.idle_limit) return {.ask_again = device.used_at + options_.idle_limit};
  devices_.close_idle(device);
  policy_.devices_changed(now, answered);
  return {};
}

// One chore at a time, so that the other streams stay free for batches.
bool DeviceScheduler::assign_chore(DeviceState& device, Assignment& assignment, Seconds now) {
  constexpr Seconds kSelfTestGuess = 1;  // With its compiling.
  const auto is_chore = [](const Assignment* other) { return other->kind != Assignment::Kind::kBatch; };
  if (now < device.rest_until || std::ranges::any_of(device.assignments, is_chore)) return false;
  if (std::exchange(device.has_dead_keys, false)) {
    start(device, assignment, Assignment::Kind::kForgetKeys, nullptr, now, 0);
    return true;
  }
  for (WorkloadState& state : states_) {
    const DeviceState::Support& support = device.support_for(state);
    if (support.stage == DeviceState::Support::Stage::kWanted) {
      start(device, assignment, Assignment::Kind::kSelfTest, &state, now, kSelfTestGuess);
      return true;
    }
    if (support.stage == DeviceState::Support::Stage::kReady && support.needs_timing) {
      start(device, assignment, Assignment::Kind::kTiming, &state, now, 4 * support.cost.time_of(1));
      return true;
    }
  }
  return false;
}

DeviceScheduler::Verdict DeviceScheduler::judge_queue(DeviceState& device, const WorkloadState& state, Seconds now) {
  constexpr Seconds kShortestPoll = 50e-6;
  const WorkloadQueue::Contents queued = state.offload.queue.contents();
  if (queued.requests == 0 || devices_.is_stopped()) return {};
  const auto devices = devices_.estimates(state, now);
  const auto serves = [&](DeviceState& other) { return other.serves(state); };
  const DeviceEstimate& own =
      devices[std::count_if(devices_.begin(), std::next(devices_.begin(), device.index), serves)];

  const Seconds deadline = queued.oldest_arrival + options_.max_wait;
  const Verdict look_again{.ask_again = now < deadline ? deadline : now + std::max(options_.max_wait, kShortestPoll)};
  if (const auto reason = why_not_launch(devices, state, queued, now)) {
    // Callers who were handed back return one by one as they finish. Without patience they would never again gather
    // into a batch of a fixed size.
    const bool are_more_coming = !options_.is_measuring() && state.concurrency.in_flight(now) >= *options_.crossover &&
                                 state.concurrency.in_flight(now) > queued.waiting_callers;
    const Seconds patience = are_more_coming ? 2 * real(*options_.crossover) * state.cpu.by_default().cost.get() : 0;
    return now < deadline + patience ? look_again : Verdict{.hand_back = reason};
  }
  if (now < device.rest_until) return look_again;

  if (queued.array_pieces == 0 && queued.requests < own.capacity) {
    const Seconds gathered_by = queued.oldest_arrival + time_to_gather(own, state);
    if (now < gathered_by && queued.waiting_callers < expected_callers(state, now)) return {.ask_again = gathered_by};
    // A device whose units are all busy gains nothing from a small batch now, so the batch grows until they are not.
    const Seconds until_needed = own.wait - own.cost.fixed;
    if (until_needed > 0) return {.ask_again = now + std::max(until_needed, kShortestPoll)};
  }
  const std::size_t share = fair_share(own, devices, queued.requests);
  const std::size_t least = queued.array_pieces > 0 ? 1 : std::min(options_.crossover.value_or(1), own.capacity);
  return share >= least ? Verdict{.take = share} : look_again;
}

bool DeviceScheduler::has_queued_work() const {
  for (const WorkloadState& state : states_) {
    if (state.offload.queue.contents().requests > 0) return true;
  }
  return false;
}

void DeviceScheduler::finished_batch(DeviceState& device, Assignment& batch, std::span<const Item> items, Seconds time,
                                     Seconds now, CallList& answered) {
  batch.state->offload.queue.release(batch.slices);
  for (Slice& slice : batch.slices) {
    slice.answer(Outcome::route(device.traits.route), items.first(slice.count), answered);
    items = items.subspan(slice.count);
  }
  DeviceState::Support& support = device.support_for(*batch.state);
  support.cost.learn(support.padded(batch.size), time);
  support.costed_at = device.used_at = now;
  support.stale_at = now + kDeviceCostIsFreshFor;
  finish(device, batch, now);
}

void DeviceScheduler::finished_chore(DeviceState& device, Assignment& chore, const BatchCost& measured, Seconds now,
                                     CallList& answered) {
  finish(device, chore, now);
  if (chore.kind == Assignment::Kind::kForgetKeys) return;
  DeviceState::Support& support = device.support_for(*chore.state);
  // Timing takes at most 1% of the cores, or a tenth of a GPU.
  const Seconds spent = chore.kind == Assignment::Kind::kTiming ? now - chore.started : 4 * measured.time_of(1);
  const Seconds fresh_for = std::max(kDeviceCostIsFreshFor, spent * (device.traits.shares_cores ? 100 : 10));
  support = {support.capacity, support.lanes, DeviceState::Support::Stage::kReady, measured, now, now + fresh_for};
  if (chore.kind == Assignment::Kind::kSelfTest) device.used_at = now;
  device.is_suspect = false;
  policy_.publish(*chore.state, now, answered);
}

// A self-test is mostly compiling, which keeps no GPU busy. Time far beyond what was expected is taken for a stop of
// this process, not for the GPU's work.
void DeviceScheduler::finish(DeviceState& device, Assignment& assignment, Seconds now) const {
  std::erase(device.assignments, &assignment);
  if (options_.max_gpu_load == 1 || assignment.kind == Assignment::Kind::kSelfTest) return;
  const Seconds busy = std::min(now - assignment.started, 4 * (assignment.expected_end - assignment.started));
  device.rest_until = now + busy * (1 / options_.max_gpu_load - 1);
}

}  // namespace convoy::engine
