#include "core/engine/offload/device_lifecycle.h"

#include <algorithm>

#include "core/engine/offload/offload_policy.h"

namespace convoy::engine {
namespace {

using Phase = DeviceState::Phase;
using Stage = DeviceState::Support::Stage;

// Demand fades with a time constant of one second. It is lasting after 0.3 s of a busy core, or once a quarter of a
// core has long been busy.
constexpr Seconds kLastingDemand = 0.25;

// A closed device's cost is trusted for long, since finding out means starting its driver.
constexpr Seconds kClosedDeviceCostIsFreshFor = 600;

// What a good GPU would cost, for deciding whether to start one that has not been timed. The factors come from counting
// the kernels' instructions. The default provider is the better guide for RSA and new keys, and our own code for
// tables.
DeviceEstimate typical_gpu(const WorkloadState& state) {
  const Seconds by_default = state.workload.traits().cpu_seconds;
  const Seconds in_batches = state.cpu.best_for(SIZE_MAX).time_for_each_of(SIZE_MAX);
  const Seconds latency = 30e-6 + std::min(4.5 * by_default, 50 * in_batches);
  return {.cost = {latency, state.packing_cost.get() / 4 + std::min(by_default / 500, in_batches / 100)},
          .capacity = state.offload.queue.limit()};
}

// Moves a device that is not yet under way, and is not pausing after a failure, to the phase kWanted.
void want(DeviceState& device, const WorkloadState& state, Seconds now) {
  DeviceState::Support& support = device.support_for(state);
  if (support.capacity == 0) return;
  if (support.stage == Stage::kUnwanted) support.stage = Stage::kWanted;
  const bool may_retry = device.phase == Phase::kSetAside && now >= device.retry_at;
  if (device.phase == Phase::kClosed || may_retry) device.phase = Phase::kWanted;
}

}  // namespace

void Search::fail(Reason reason, bool is_fatal, Seconds now) {
  phase = is_fatal ? Phase::kFinished : Phase::kFailed;
  failure = reason;
  retry_at = retry.after_failure(now);
}

DeviceLifecycle::DeviceLifecycle(const WorkloadStates& states, const Backends& backends)
    : states_(states), search_{backends.finder}, without_device_(backends.without_device) {
  estimates_.reserve(kMostDevices);
}

void DeviceLifecycle::note_demand(WorkloadState& state, const Load& load, Seconds now) {
  state.offload.wants_device = is_demand_lasting(state, load, now) && !is_stopped_;
  if (!state.offload.wants_device) return;
  const bool may_retry = search_.phase == Search::Phase::kFailed && now >= search_.retry_at;
  if (search_.phase == Search::Phase::kNotStarted || may_retry) search_.phase = Search::Phase::kWanted;
  for (DeviceState& device : devices_) {
    DeviceState::Support& support = device.support_for(state);
    if (support.stage == Stage::kReady) {
      support.needs_timing |= state.options.times_devices() && now >= support.stale_at;
    } else if (now >= support.costed_at + kClosedDeviceCostIsFreshFor || device.is_suspect ||
               would_pay(device.estimate_for(state, now), state, load)) {
      want(device, state, now);
    }
  }
}

// Work counts as demand only as fast as time passes, so that a short burst on many cores starts no driver.
bool DeviceLifecycle::is_demand_lasting(WorkloadState& state, const Load& load, Seconds now) {
  OffloadState& offload = state.offload;
  const Seconds each = state.cpu.plan(load).per_request;
  const std::uint64_t arrivals = std::max(state.concurrency.arrivals(), offload.arrivals_counted);
  const Seconds work = offload.uncounted_work + real(arrivals - offload.arrivals_counted) * each;
  const Seconds counted = std::min({work, now - offload.demand_counted_at, ConcurrencyEstimate::kWindow});
  offload.uncounted_work = std::min(work - counted, each * std::max(1.0, real(load.requests) / real(load.cores)));
  offload.arrivals_counted = arrivals;
  offload.demand_counted_at = now;

  const bool would_gain = would_pay(typical_gpu(state), state, load);
  const Seconds age = now - std::exchange(demand_at_, now);
  demand_ = demand_ / (1 + age + age * age / 2) + (would_gain ? counted : 0);
  // Once a driver is running, another workload costs only a self-test.
  const bool has_driver = std::ranges::count(devices_, Phase::kOpen, &DeviceState::phase) > 0;
  return would_gain && (!state.options.is_measuring() || demand_ >= kLastingDemand / (has_driver ? 10 : 1));
}

void DeviceLifecycle::want_new_devices(const WorkloadState& state, Seconds now) {
  for (DeviceState& device : devices_) {
    if (state.offload.wants_device && device.was_never_closed()) want(device, state, now);
  }
}

void DeviceLifecycle::add(std::list<DeviceState>& found) {
  search_.phase = Search::Phase::kFinished;
  search_.failure.reset();
  while (!found.empty() && devices_.size() < kMostDevices) {
    found.front().index = devices_.size();
    for (const DeviceState& known : devices_) found.front().ordinal += known.traits.name == found.front().traits.name;
    devices_.splice(devices_.end(), found, found.begin());
  }
}

void DeviceLifecycle::fail(DeviceState& device, bool is_fatal, Seconds now, CallList& answered) {
  for (const Assignment* assignment : device.assignments) {
    if (assignment->kind != Assignment::Kind::kBatch) continue;
    assignment->state->offload.queue.release(assignment->slices);
    // The assignment keeps its share of each call, because its stream may still be writing there.
    for (Slice slice : assignment->slices) {
      slice.call->is_abandoned = true;
      slice.answer(Reason::kFault, {}, answered);
    }
  }
  device.close(is_fatal ? Phase::kLost : Phase::kSetAside);
  device.is_suspect = true;
  device.retry_at = device.retry.after_failure(now);
}

void DeviceLifecycle::close_idle(DeviceState& device) {
  device.close(Phase::kClosed);
  for (WorkloadState& state : states_) {
    state.offload.wants_device = false;
    state.offload.next_review = 0;
  }
}

void DeviceLifecycle::stop() {
  is_stopped_ = true;
  for (WorkloadState& state : states_) state.offload.wants_device = false;
}

std::span<const DeviceEstimate> DeviceLifecycle::estimates(const WorkloadState& state, Seconds now) {
  estimates_.clear();
  for (DeviceState& device : devices_) {
    if (!is_stopped_ && device.serves(state)) estimates_.push_back(device.estimate_for(state, now));
  }
  return estimates_;
}

// Callers may wait for kStarting, so that is never the answer for a search or a device that has just failed.
Reason DeviceLifecycle::why_unserved(const WorkloadState& state) {
  if (is_stopped_) return Reason::kNoDevice;
  if (search_.phase == Search::Phase::kNotStarted) return Reason::kBelowCrossover;
  if (search_.phase != Search::Phase::kFinished && !search_.failure) return Reason::kStarting;
  Reason reason = search_.failure.value_or(devices_.empty() ? without_device_ : Reason::kUnsupported);
  for (DeviceState& device : devices_) {
    const DeviceState::Support& support = device.support_for(state);
    if (support.capacity == 0) continue;
    if (!device.is_suspect && support.stage == Stage::kWanted) return Reason::kStarting;
    reason = device.is_suspect ? Reason::kFault : Reason::kBelowCrossover;
  }
  return reason;
}

}  // namespace convoy::engine
