#include "core/engine/offload/service_policy.h"

#include <algorithm>
#include <utility>

#include "core/engine/offload/offload_policy.h"

namespace convoy::engine {
namespace {

// ---- In a client ----

// An interval spans several of the scheduler's turns, and the reports of up to a thousand clients come to 5,000 a
// second.
Seconds report_interval(const Offer& offer) {
  return std::clamp(200e-6 * static_cast<double>(offer.host.callers), 0.025, 0.2);
}

// Since the last time.
Demand take_demand(WorkloadState& state, Seconds own_cost, Seconds now) {
  const std::uint64_t arrivals = std::max(state.concurrency.arrivals(), state.offload.arrivals_counted);
  const std::uint64_t answered = state.offload.client.answered.load(kRelaxed);
  const Seconds passed = std::max(now - std::exchange(state.offload.demand_counted_at, now), 1e-3);
  const double calls = real(arrivals - std::exchange(state.offload.arrivals_counted, arrivals));
  const double offloaded = real(answered - std::exchange(state.offload.client.answered_at_report, answered));
  return {state.concurrency.peak(), calls / passed, offloaded * std::max(own_cost - kClientHandOff, 0.0) / passed};
}

// It pays if this process is answered sooner, or if the host as a whole answers more.
bool would_service_pay(const Offer& offer, const WorkloadState& state, const Load& load, double margin) {
  if (!state.options.is_measuring()) return std::max(offer.host.callers, load.requests) >= *state.options.crossover;
  return is_sooner(offer.device, state, {load.requests, load.cores, kClientHandOff}, margin) ||
         offer.raises_throughput(state.cpu.plan(load).per_request, margin);
}

// A service cannot see all that slows it, such as a quota on its CPU time. So its offer is judged again with the
// latency that its calls really had, and with some room for noise. It must fall short for a while, since it competes
// for the cores with its own clients until each of them has had a turn and gone over to it.
void check_service(WorkloadState& state, const Load& load, Seconds now) {
  constexpr double kLenience = 0.8;
  constexpr unsigned kShortfallsToShun = 3;
  OffloadState::Client& client = state.offload.client;
  const Offer& taken = client.taken_offer;
  if (now < client.checked_at + std::clamp(0.005 * real(taken.host.callers), 0.4, 2.0)) return;
  client.checked_at = now;
  const std::uint64_t answered = client.answered.load(kRelaxed);
  const double calls = real(answered - std::exchange(client.answered_at_check, answered));
  const Seconds waited = client.time_with_service.exchange(0, kRelaxed);
  if (calls == 0 || taken.refusal) return;

  Offer as_it_was = taken;
  as_it_was.device.wait += waited / calls - taken.latency();
  const bool fell_short =
      as_it_was.latency() > 1.5 * taken.latency() && !would_service_pay(as_it_was, state, load, kLenience);
  client.shortfalls = fell_short ? client.shortfalls + 1 : 0;
  if (client.shortfalls < kShortfallsToShun) return;
  client.shortfalls = 0;
  client.shunned_until = client.shunning.after_failure(now);
}

// ---- In the service ----

// The batches that a device works on at once, without any slowing another.
std::size_t side_by_side(const DeviceState& device, const DeviceState::Support& support) {
  return support.lanes > 0 ? device.streams : 1;
}

// Requests a second, in full batches.
double rate_of(DeviceState& device, const WorkloadState& state) {
  const DeviceState::Support& support = device.support_for(state);
  return state.options.max_gpu_load * real(side_by_side(device, support) * support.capacity) /
         support.cost.time_of(support.capacity);
}

// How long the device would need for the arrays that are queued. Single calls are part of the host's load.
Seconds backlog_of(DeviceState& device, const WorkloadStates& states) {
  Seconds backlog = 0;
  for (const WorkloadState& state : states) {
    const WorkloadQueue::Contents queued = state.offload.queue.contents();
    if (queued.array_pieces > 0 && device.serves(state)) backlog += real(queued.requests) / rate_of(device, state);
  }
  return backlog;
}

// The host's callers are taken to divide evenly among the devices, and then among the batches that one has in hand.
Offer offer_of(DeviceState& device, std::size_t devices, Seconds backlog, const WorkloadState& state, Seconds now) {
  const DeviceState::Support& support = device.support_for(state);
  DeviceEstimate estimate = device.estimate_for(state, now);
  const std::size_t callers = std::max<std::size_t>(state.offload.served.host.callers / devices, 1);
  const std::size_t batches = std::min(side_by_side(device, support), callers);
  std::size_t batch = std::min(callers / batches, estimate.capacity);
  Seconds gathering = 0;
  if (const HostLoad& host = state.offload.served.host; estimate.shares_cores && host.is_busy()) {
    gathering = std::min(real(batch - 1) / host.calls_per_second, host.time_to_gather(batch));
    batch = std::min(batch, 1 + (static_cast<std::size_t>(2 * gathering * host.calls_per_second) + 1) / 2);
  }
  const Seconds batch_time = support.cost.time_of(support.padded(batch));
  const Seconds per_request = batch_time / real(batch);

  // A call waits for the queued arrays and its own batch, or else for every other caller to have had a turn.
  const Seconds latency = std::max(backlog / real(devices) + gathering / 2 + batch_time,
                                   per_request * real(callers) / real(batches) / estimate.load_limit);
  if (support.lanes > 0) estimate.cost = {0, per_request / real(batches)};
  estimate.cost.per_request /= real(devices);
  estimate.wait = std::max(latency - estimate.work_for(1), 0.0);  // So that `Offer::latency` gives it back.

  const std::size_t cores_of_a_batch = support.lanes > 0 ? 1 : estimate.shares_cores ? state.cores() : 0;
  return {std::nullopt, device.traits.name, estimate, per_request * real(cores_of_a_batch), state.offload.served.host};
}

}  // namespace

void consult_service(Service& service, WorkloadState& state, const Load& load, Seconds now) {
  OffloadState::Client& client = state.offload.client;
  const Seconds own_cost = state.cpu.plan(load).per_request;
  const Demand demand = take_demand(state, own_cost, now);
  const Seconds least_hand_off =
      load.requests > 1 ? std::min(2 * load.hand_off, kClientHandOff) : kClientHandOff + kServiceHandOff;
  const bool could_pay = !state.options.is_measuring() || own_cost > kMargin * least_hand_off;
  client.offer = could_pay ? service.consult(state.workload, demand) : Offer{.refusal = Reason::kBelowCrossover};
  const Offer& offer = client.offer;

  const Load calls = state.load_of_calls();
  if (state.options.is_measuring()) check_service(state, calls, now);
  const bool is_shunned = now < client.shunned_until;
  const bool pays = !offer.refusal && !is_shunned && would_service_pay(offer, state, calls, kMargin);
  if (pays) client.taken_offer = {std::nullopt, {}, offer.device, offer.core_time, offer.host};
  state.offload.refusal = offer.refusal.value_or(is_shunned ? Reason::kOverloaded : Reason::kBelowCrossover);
  state.offload.has_device = !offer.refusal;
  state.offload.uses_devices = pays || state.options.offloads_every_call();
  const bool has_spare_cores = pays && calls.requests > calls.cores && !offer.host.is_busy();
  state.offload.cpu_share =
      has_spare_cores ? cpu_share({&offer.device, 1}, state, {calls.requests, calls.cores, kClientHandOff}) : 0;
  state.offload.next_review = now + report_interval(offer);
}

Offer best_offer(DeviceLifecycle& devices, const WorkloadStates& states, WorkloadState& state, const HostLoad& host,
                 Seconds now) {
  state.offload.served.host = host;
  state.offload.served.callers_on_busy_host.store(host.is_busy() ? host.callers : 0, kRelaxed);
  Offer best{.refusal = state.offload.refusal.load(kRelaxed)};
  for (DeviceState& device : devices) {
    if (devices.is_stopped() || !device.serves(state)) continue;
    Offer offer = offer_of(device, devices.estimates(state, now).size(), backlog_of(device, states), state, now);
    if (best.refusal || offer.latency() < best.latency()) best = std::move(offer);
  }
  return best;
}

void publish_device_time(DeviceLifecycle& devices, WorkloadState& state) {
  double rate = 0;
  for (DeviceState& device : devices) rate += device.serves(state) ? rate_of(device, state) : 0;
  if (rate > 0) state.offload.served.device_time.store(1 / rate, kRelaxed);
}

}  // namespace convoy::engine
