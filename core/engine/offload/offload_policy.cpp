#include "core/engine/offload/offload_policy.h"

#include <algorithm>
#include <utility>

#include "core/engine/offload/service_policy.h"

namespace convoy::engine {
namespace {

Seconds time_on_cpu(Seconds per_request, const Load& load) {
  return per_request * std::max(1.0, real(load.requests) / real(load.cores));
}

// Requests leave in several batches, so the shorter of the device's time and the callers' mostly overlaps the longer.
Seconds time_offloaded(const DeviceEstimate& device, const Load& load) {
  const Seconds on_device =
      std::max(device.wait + device.work_for(1), device.work_for(load.requests) / device.load_limit);
  const Seconds handing_off = load.hand_off * real(load.requests) / real(load.cores);
  return std::max(on_device, handing_off) + std::min(on_device, handing_off) / 2;
}

}  // namespace

// The load has only what other workloads leave of the cores. A device that computes on the cores has to beat them all.
// Work that is cheaper than its hand-off stays, however busy the cores are.
bool is_sooner(const DeviceEstimate& device, const WorkloadState& state, const Load& load, double margin,
               bool is_handed_off) {
  const Load on_cpu{load.requests, device.shares_cores ? state.cores() : load.cores, load.hand_off};
  const double left = device.shares_cores ? 1 : std::max(1 - state.offload.taken_cores / real(load.cores), 0.2);
  const Seconds hand_off = is_handed_off ? 0 : load.hand_off, each = state.cpu.plan(load).per_request;
  if (hand_off >= each) return false;
  return time_offloaded(device, {load.requests, load.cores, hand_off}) * margin < time_on_cpu(each, on_cpu) / left;
}

bool would_pay(const DeviceEstimate& device, const WorkloadState& state, const Load& load) {
  if (!state.options.is_measuring()) return load.requests >= *state.options.crossover;
  return is_sooner(device, state, load, kMargin);
}

double cpu_share(std::span<const DeviceEstimate> devices, const WorkloadState& state, const Load& load) {
  constexpr double kWorthHelping = 0.1;  // Below this, the cores' time is better left to the application.
  if (!state.options.is_measuring() || std::ranges::any_of(devices, &DeviceEstimate::shares_cores)) return 0;
  double device_rate = 0;
  for (const DeviceEstimate& device : devices) {
    device_rate += real(load.requests) * device.load_limit / device.work_for(load.requests);
  }
  const double spare_cores = std::max(real(load.cores) - state.offload.taken_cores - device_rate * load.hand_off, 0.0);
  const double cpu_rate = spare_cores / state.cpu.plan(load).per_request;
  const double share = cpu_rate / (cpu_rate + device_rate);
  return share < kWorthHelping ? 0 : share;
}

// ---- Single calls ----

// A program that makes only a few calls is spared a session with the service, and the sending of its keys.
bool OffloadPolicy::is_review_due(const WorkloadState& state, Seconds now) const {
  constexpr std::uint64_t kFewArrivals = 16;
  const Seconds next_review = state.offload.next_review.load(std::memory_order_acquire);
  if (!state.offload.may_leave_cpu || next_review == kForever) return false;
  if (service_) {
    return now >= next_review && (state.options.offloads_every_call() || state.concurrency.arrivals() >= kFewArrivals);
  }
  const std::size_t peak = state.concurrency.peak(), reviewed = state.offload.reviewed_peak.load(kRelaxed);
  if (peak < state.options.crossover.value_or(2)) return false;
  return now >= next_review || 4 * peak > 5 * reviewed || 5 * peak < 4 * reviewed;
}

Destination OffloadPolicy::destination_of_call(const WorkloadState& state, std::uint64_t number) const {
  if (!state.offload.may_leave_cpu) return Destination::kCpu;
  const std::size_t peak = state.concurrency.peak();
  const bool are_too_few = !service_ && peak < state.options.crossover.value_or(2);
  if (are_too_few || !state.offload.uses_devices.load(kRelaxed)) return Destination::kCpu;
  // A client's lone caller would otherwise never time its own route again.
  if (service_ && peak == 1 && state.options.is_measuring() && number % 128 == 0) return Destination::kCpuBesideDevices;
  // The CPU's calls are spread evenly among the rest.
  const double share = state.offload.cpu_share.load(kRelaxed);
  const auto taken_before = [&](std::uint64_t count) { return static_cast<std::uint64_t>(share * real(count)); };
  return taken_before(number + 1) > taken_before(number) ? Destination::kCpuBesideDevices : Destination::kDevices;
}

void OffloadPolicy::note_demand(WorkloadState& state, const Load& load, Seconds now) {
  survey_cores(now);
  if (!service_) devices_.note_demand(state, load, now);
}

void OffloadPolicy::review(WorkloadState& state, const Load& load, Seconds now, CallList& answered) {
  constexpr Seconds kReviewInterval = 0.005;
  if (service_) return consult_service(*service_, state, load, now);
  publish(state, now, answered);
  state.offload.next_review = devices_.is_known_to_be_empty() ? kForever : now + kReviewInterval;
}

void OffloadPolicy::survey_cores(Seconds now) {
  const Seconds passed = now - surveyed_at_;
  if (passed < ConcurrencyEstimate::kWindow / 2) return;
  surveyed_at_ = now;
  for (WorkloadState& state : states_) {
    const Load load = state.load_of_calls();
    const Seconds each = state.offload.uses_devices ? load.hand_off : state.cpu.plan(load).per_request;
    const std::uint64_t arrivals = state.concurrency.arrivals();
    const std::uint64_t before = std::min(std::exchange(state.offload.arrivals_at_survey, arrivals), arrivals);
    state.offload.busy_cores = real(arrivals - before) * each / passed;
  }
  for (WorkloadState& state : states_) {
    state.offload.taken_cores = 0;
    for (const WorkloadState& other : states_) {
      const bool is_rival = &other != &state && other.concurrency.shares_threads_with(state.concurrency);
      state.offload.taken_cores += is_rival ? other.offload.busy_cores : 0;
    }
  }
}

void OffloadPolicy::publish(WorkloadState& state, Seconds now, CallList& answered) {
  OffloadState& offload = state.offload;
  const auto devices = devices_.estimates(state, now);
  const Load load = state.load_of_calls();
  if (devices.empty()) {
    const Reason reason = devices_.why_unserved(state);
    const bool callers_wait =
        reason == Reason::kStarting && state.options.offloads_every_call() && offload.wants_device;
    callers_wait ? offload.queue.open(1) : offload.queue.close(reason, answered);
    offload.refusal = reason;
    offload.uses_devices = callers_wait;
  } else {
    offload.queue.open(std::ranges::min(devices, {}, &DeviceEstimate::capacity).capacity);
    const auto pays = [&](const DeviceEstimate& device) { return would_pay(device, state, load); };
    const auto would_pay_if_free = [&](DeviceEstimate device) {
      device.wait = 0;
      return pays(device);
    };
    const bool uses_devices = !state.options.is_measuring() || std::ranges::any_of(devices, pays);
    const bool is_overloaded = !uses_devices && std::ranges::any_of(devices, would_pay_if_free);
    if (is_overloaded && offload.queue.contents().array_pieces == 0) {
      offload.queue.hand_back(Reason::kOverloaded, answered);
    }
    offload.refusal = is_overloaded ? Reason::kOverloaded : Reason::kBelowCrossover;
    offload.cpu_share = cpu_share(devices, state, load);
    offload.uses_devices = uses_devices;
  }
  if (state.options.is_service) publish_device_time(devices_, state);
  offload.has_device = !devices.empty();
  offload.reviewed_peak = load.requests;
}

// Callers who wait for a search make no review, so a device that it has just found is asked for here.
void OffloadPolicy::devices_changed(Seconds now, CallList& answered) {
  for (WorkloadState& state : states_) {
    devices_.want_new_devices(state, now);
    if (state.offload.demand_counted_at > 0 && !service_) publish(state, now, answered);
  }
}

// ---- Arrays ----

bool OffloadPolicy::is_too_short_for_devices(const WorkloadState& state, std::size_t items) {
  if (!state.options.is_measuring()) return items < *state.options.crossover;
  return items < 2 || state.cpu.best_for(items).time_for_each_of(items) * real(items) < kCpuSlice / 2;
}

PieceRoute OffloadPolicy::route_piece(const WorkloadState& state, std::size_t remaining, std::size_t unsent,
                                      Seconds now) {
  constexpr std::size_t kPieceBytes = 1 << 20;  // So much stays in the cache between its packing and its batch.
  const OffloadState& offload = state.offload;
  auto devices = devices_.estimates(state, now);
  if (service_ && !offload.client.offer.refusal) devices = {&offload.client.offer.device, 1};
  const bool is_service_away = service_ && (offload.refusal == Reason::kNoDevice || offload.refusal == Reason::kFault);
  if (devices.empty() && (!offload.uses_devices || is_service_away)) return {.reason = offload.refusal};
  const WorkloadQueue::Contents queued = offload.queue.contents();
  const std::size_t limit = offload.queue.limit();
  const std::size_t room = service_ ? service_->most_requests(state.workload)
                                    : std::min(limit - queued.requests, std::max<std::size_t>(limit / 4, 1));
  const std::size_t usual = std::max<std::size_t>(kPieceBytes / state.workload.traits().item_bytes, 1);
  const std::size_t even = (remaining - 1) / ((remaining - 1) / usual + 1) + 1;  // Leaves no short piece at the end.
  if (const auto crossover = state.options.crossover) {
    if (remaining < *crossover) return {};
    return {std::min(std::max(even, *crossover), room), false, Reason::kOverloaded};
  }

  const Load load = state.load_of_array(remaining);
  const Seconds on_cpu = state.cpu.plan(load).per_request;
  if (2 * load.hand_off > on_cpu) return {};
  // Of all the ways to divide what remains between one device and the cores, take the one that ends soonest.
  PieceRoute route;
  Seconds soonest = time_on_cpu(on_cpu, load);
  for (DeviceEstimate device : devices) {
    if (device.shares_cores && !would_pay(device, state, load)) continue;
    device.cost.fixed += std::exchange(device.wait, 0) + device.cost.per_request * real(queued.requests + unsent);
    const std::size_t most = std::min({even, room, device.capacity});
    for (std::size_t piece = most; piece > most / 32; piece /= 2) {
      const Seconds ends = std::max(time_offloaded(device, {piece, 1, load.hand_off}),
                                    time_on_cpu(on_cpu, {remaining - piece, load.cores, 0}));
      if (ends >= soonest) continue;
      soonest = ends;
      route.for_devices = piece;
    }
  }
  route.cpu_helps = route.for_devices == 0 || cpu_share(devices, state, load) > 0;
  const auto is_busy = [](const DeviceEstimate& device) { return device.wait > 0; };
  if (route.for_devices > 0 || std::ranges::any_of(devices, is_busy)) route.reason = Reason::kSharedLoad;
  return route;
}

}  // namespace convoy::engine
