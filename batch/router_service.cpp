// The router's two parts in a service: a client's choice of when to use it, and the service's offers.
#include <algorithm>
#include <utility>

#include "batch/router.h"

namespace convoy::batch {
namespace {

// The more clients there are, the less often each reports.
Seconds report_interval(const Offer& offer) {
  return std::clamp(200e-6 * static_cast<double>(offer.host.callers), 0.025, 0.2);
}

// Streams with lanes each take a part of the host's callers, and together are like a device with no fixed cost.
Offer offer_of(const DeviceState& device, const DeviceState::Support& support, DeviceEstimate estimate,
               const HostLoad& host, std::size_t cores) {
  const std::size_t callers = std::max<std::size_t>(host.callers, 1);
  const std::size_t streams = support.lanes > 0 ? std::min(device.streams, callers) : 1;
  const std::size_t batch = std::min(callers / streams, estimate.capacity);
  const Seconds batch_time = estimate.cost.time_of(support.padded(batch));
  const Seconds per_request = batch_time / static_cast<double>(batch);
  if (support.lanes > 0) estimate.cost = {0, per_request / static_cast<double>(streams)};
  estimate.wait =
      std::max(estimate.wait + batch_time, estimate.work_for(callers) / estimate.load_limit) - estimate.work_for(1);
  // A device that has all the cores for one batch takes the time of them all.
  const Seconds core_time = per_request * static_cast<double>(support.lanes > 0 ? 1 : cores);
  return {std::nullopt, device.traits.name, estimate, estimate.shares_cores ? core_time : 0, host};
}

}  // namespace

// ---- In a client ----

void Router::consult_service(WorkloadState& state, const Load& load, Seconds now) {
  const Seconds own_cost = best_cpu_route(state, load).per_request;
  const Demand demand = take_demand(state, own_cost, now);
  const bool could_pay = !options_.is_measuring() || own_cost > kMargin * std::min(2 * load.hand_off, kClientHandOff);
  state.offer = could_pay ? service_->consult(state.workload, demand) : Offer{.refusal = Reason::kBelowCrossover};

  const Load calls = load_of_calls(state);
  state.refusal = state.offer.refusal.value_or(Reason::kBelowCrossover);
  state.uses_devices = options_.offloads_every_call() || (!state.offer.refusal && would_service_pay(state, calls));
  const bool has_spare_callers = calls.requests > calls.cores && !state.offer.refusal && !state.offer.host.is_busy();
  state.cpu_share =
      has_spare_callers ? cpu_share({&state.offer.device, 1}, state, {calls.requests, calls.cores, kClientHandOff}) : 0;
  state.next_review = now + report_interval(state.offer);
}

// Since the last time.
Demand Router::take_demand(WorkloadState& state, Seconds own_cost, Seconds now) const {
  const std::uint64_t arrivals = state.arrivals.load(kRelaxed);
  const std::uint64_t sent = state.sent_to_service.load(kRelaxed);
  const Seconds passed = std::max(now - std::exchange(state.demand_counted_at, now), 1e-3);
  const auto calls = static_cast<double>(arrivals - std::exchange(state.arrivals_counted, arrivals));
  const auto offloaded = static_cast<double>(sent - std::exchange(state.sent_counted, sent));
  return {state.concurrency.peak(), calls / passed, offloaded * std::max(own_cost - kClientHandOff, 0.0) / passed};
}

// It pays if this process is answered sooner, or if the host as a whole answers more.
bool Router::would_service_pay(const WorkloadState& state, const Load& load) const {
  const Offer& offer = state.offer;
  if (!options_.is_measuring()) return std::max(offer.host.callers, load.requests) >= *options_.crossover;
  const Load through_service{load.requests, load.cores, kClientHandOff};
  return is_sooner(offer.device, state, through_service, kMargin) ||
         offer.raises_throughput(best_cpu_route(state, load).per_request, kMargin);
}

// ---- In the service ----

Offer Router::make_offer(WorkloadState& state, const HostLoad& host, Seconds now) {
  state.host = host;
  state.callers_on_busy_host.store(host.is_busy() ? host.callers : 0, kRelaxed);
  const auto serving = static_cast<double>(estimates(state, now).size());
  Offer best{.refusal = state.refusal.load(kRelaxed)};
  for (DeviceState& device : devices_) {
    if (is_stopped_ || !device.serves(state)) continue;
    const DeviceState::Support& support = device.support_for(state);
    DeviceEstimate estimate = device.estimate_for(state, options_.max_gpu_load, now);
    estimate.cost.per_request /= serving;
    estimate.wait = backlog_of(device) / serving;
    Offer offer = offer_of(device, support, estimate, host, cores());
    if (best.refusal || offer.latency() < best.latency()) best = std::move(offer);
  }
  return best;
}

// How long the device would need for the arrays that are queued. Single calls are part of the host's load.
Seconds Router::backlog_of(DeviceState& device) {
  Seconds backlog = 0;
  for (const WorkloadState& state : workloads_) {
    const WorkloadQueue::Contents queued = state.queue.contents();
    if (queued.array_pieces == 0 || !device.serves(state)) continue;
    const DeviceState::Support& support = device.support_for(state);
    const auto streams = static_cast<double>(support.lanes > 0 ? device.streams : 1);
    backlog += DeviceEstimate{support.cost, support.capacity}.work_for(queued.requests) / streams;
  }
  return backlog / options_.max_gpu_load;
}

}  // namespace convoy::batch
