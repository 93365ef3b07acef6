// The router's two parts in a service: a client's choice of when to use it, and the service's offers.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/engine/router.h"

namespace convoy::engine {
namespace {

// An interval spans several of the scheduler's turns, and the reports of up to a thousand clients come to 5,000 a
// second.
Seconds report_interval(const Offer& offer) {
  return std::clamp(200e-6 * static_cast<double>(offer.host.callers), 0.025, 0.2);
}

double as_real(std::size_t count) { return static_cast<double>(count); }

// The batches that a device works on at once, without any slowing another.
std::size_t side_by_side(const DeviceState& device, const DeviceState::Support& support) {
  return support.lanes > 0 ? device.streams : 1;
}

}  // namespace

// ---- In a client ----

void Router::consult_service(WorkloadState& state, const Load& load, Seconds now) {
  WorkloadState::Client& client = state.client;
  // The first calls were timed by the wall clock, which on a busy host also counts the turns of others.
  if (state.next_review == 0) state.default_cost.start_again(state.default_cost.get());
  const Seconds own_cost = best_cpu_route(state, load).per_request;
  const Demand demand = take_demand(state, own_cost, now);
  const Seconds least_hand_off =
      load.requests > 1 ? std::min(2 * load.hand_off, kClientHandOff) : kClientHandOff + kServiceHandOff;
  const bool could_pay = !options_.is_measuring() || own_cost > kMargin * least_hand_off;
  client.offer = could_pay ? service_->consult(state.workload, demand) : Offer{.refusal = Reason::kBelowCrossover};
  const Offer& offer = client.offer;

  const Load calls = load_of_calls(state);
  if (options_.is_measuring()) check_service(state, calls, now);
  const bool is_shunned = now < client.shunned_until;
  const bool pays = !offer.refusal && !is_shunned && would_service_pay(offer, state, calls, kMargin);
  if (pays) client.taken_offer = {std::nullopt, {}, offer.device, offer.core_time, offer.host};
  state.refusal = offer.refusal.value_or(is_shunned ? Reason::kOverloaded : Reason::kBelowCrossover);
  state.uses_devices = pays || options_.offloads_every_call();
  const bool has_spare_cores = pays && calls.requests > calls.cores && !offer.host.is_busy();
  state.cpu_share =
      has_spare_cores ? cpu_share({&offer.device, 1}, state, {calls.requests, calls.cores, kClientHandOff}) : 0;
  state.next_review = now + report_interval(offer);
}

// Since the last time.
Demand Router::take_demand(WorkloadState& state, Seconds own_cost, Seconds now) const {
  const std::uint64_t arrivals = state.arrivals.load(kRelaxed);
  const std::uint64_t answered = state.client.answered.load(kRelaxed);
  const Seconds passed = std::max(now - std::exchange(state.demand_counted_at, now), 1e-3);
  const double calls = as_real(arrivals - std::exchange(state.arrivals_counted, arrivals));
  const double offloaded = as_real(answered - std::exchange(state.client.answered_at_report, answered));
  return {state.concurrency.peak(), calls / passed, offloaded * std::max(own_cost - kClientHandOff, 0.0) / passed};
}

// A service cannot see all that slows it, such as a quota on its CPU time. So its offer is judged again with the
// latency that its calls really had, and with some room for noise. It must fall short for a while, since it competes
// for the cores with its own clients until each of them has had a turn and gone over to it.
void Router::check_service(WorkloadState& state, const Load& load, Seconds now) const {
  constexpr double kLenience = 0.8;
  constexpr unsigned kShortfallsToShun = 3;
  WorkloadState::Client& client = state.client;
  const Offer& taken = client.taken_offer;
  if (now < client.checked_at + std::clamp(0.005 * as_real(taken.host.callers), 0.4, 2.0)) return;
  client.checked_at = now;
  const std::uint64_t answered = client.answered.load(kRelaxed);
  const double calls = as_real(answered - std::exchange(client.answered_at_check, answered));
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

// It pays if this process is answered sooner, or if the host as a whole answers more.
bool Router::would_service_pay(const Offer& offer, const WorkloadState& state, const Load& load, double margin) const {
  if (!options_.is_measuring()) return std::max(offer.host.callers, load.requests) >= *options_.crossover;
  return is_sooner(offer.device, state, {load.requests, load.cores, kClientHandOff}, margin) ||
         offer.raises_throughput(best_cpu_route(state, load).per_request, margin);
}

// ---- In the service ----

Offer Router::make_offer(WorkloadState& state, const HostLoad& host, Seconds now) {
  state.served.host = host;
  state.served.callers_on_busy_host.store(host.is_busy() ? host.callers : 0, kRelaxed);
  Offer best{.refusal = state.refusal.load(kRelaxed)};
  for (DeviceState& device : devices_) {
    if (is_stopped_ || !device.serves(state)) continue;
    Offer offer = offer_of(device, state, now);
    if (best.refusal || offer.latency() < best.latency()) best = std::move(offer);
  }
  return best;
}

// The host's callers are taken to divide evenly among the devices, and then among the batches that one has in hand.
Offer Router::offer_of(DeviceState& device, const WorkloadState& state, Seconds now) {
  const DeviceState::Support& support = device.support_for(state);
  const std::size_t devices = estimates(state, now).size();
  DeviceEstimate estimate = device.estimate_for(state, options_.max_gpu_load, now);
  const std::size_t callers = std::max<std::size_t>(state.served.host.callers / devices, 1);
  const std::size_t batches = std::min(side_by_side(device, support), callers);
  std::size_t batch = std::min(callers / batches, estimate.capacity);
  Seconds gathering = 0;
  if (const HostLoad& host = state.served.host; estimate.shares_cores && host.is_busy()) {
    gathering = std::min(as_real(batch - 1) / host.calls_per_second, host.time_to_gather(batch));
    batch = std::min(batch, 1 + static_cast<std::size_t>(std::lround(gathering * host.calls_per_second)));
  }
  const Seconds batch_time = support.cost.time_of(support.padded(batch));
  const Seconds per_request = batch_time / as_real(batch);

  // A call waits for the queued arrays and its own batch, or else for every other caller to have had a turn.
  const Seconds latency = std::max(backlog_of(device) / as_real(devices) + gathering / 2 + batch_time,
                                   per_request * as_real(callers) / as_real(batches) / estimate.load_limit);
  if (support.lanes > 0) estimate.cost = {0, per_request / as_real(batches)};
  estimate.cost.per_request /= as_real(devices);
  estimate.wait = std::max(latency - estimate.work_for(1), 0.0);  // So that `Offer::latency` gives it back.

  const std::size_t cores_of_a_batch = support.lanes > 0 ? 1 : estimate.shares_cores ? cores() : 0;
  return {std::nullopt, device.traits.name, estimate, per_request * as_real(cores_of_a_batch), state.served.host};
}

// How long the device would need for the arrays that are queued. Single calls are part of the host's load.
Seconds Router::backlog_of(DeviceState& device) {
  Seconds backlog = 0;
  for (const WorkloadState& state : workloads_) {
    const WorkloadQueue::Contents queued = state.queue.contents();
    if (queued.array_pieces > 0 && device.serves(state)) backlog += as_real(queued.requests) / rate_of(device, state);
  }
  return backlog;
}

// Requests a second, in full batches.
double Router::rate_of(DeviceState& device, const WorkloadState& state) const {
  const DeviceState::Support& support = device.support_for(state);
  return options_.max_gpu_load * as_real(side_by_side(device, support) * support.capacity) /
         support.cost.time_of(support.capacity);
}

void Router::publish_device_time(WorkloadState& state) {
  double rate = 0;
  for (DeviceState& device : devices_) rate += device.serves(state) ? rate_of(device, state) : 0;
  if (rate > 0) state.served.device_time.store(1 / rate, kRelaxed);
}

}  // namespace convoy::engine
