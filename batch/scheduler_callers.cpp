// The scheduler's answers to callers: whether a call is queued, and how an array is divided.
#include <algorithm>

#include "batch/scheduler.h"

namespace convoy::batch {
namespace {

// The CPU joins in only if it adds this much to the devices' rate. Otherwise its time is better left to the
// application.
constexpr double kWorthHelping = 0.1;

// A piece for the lanes should outlast the waking of its caller many times over, and still leave the end of an array
// evenly spread.
constexpr Seconds kShortestPiece = 1e-3;

// A rough cost of putting an array's item into a buffer and taking its result out.
Seconds packing_cost(const Workload& workload) {
  return 30e-9 + 0.2e-9 * static_cast<double>(workload.traits().item_bytes);
}

double rate(std::size_t requests, Seconds time) { return static_cast<double>(requests) / time; }

std::size_t full_piece(const DeviceEstimate& device) {
  if (!device.shares_cores) return device.capacity;
  const auto rounds =
      static_cast<std::size_t>(std::clamp(kShortestPiece / device.work_for(device.capacity), 1.0, 16.0));
  return device.capacity * device.parallel * rounds;
}

}  // namespace

Scheduler::Admission Scheduler::submit(WorkloadQueue& lane, const std::shared_ptr<Call>& call, Seconds now) {
  const auto devices = prospects(lane, now);
  if (devices.empty() && lane.crossover == kNever) return {lane.refusal};
  if (lane.queued() + call->requests.size() > lane.limit()) return {Reason::kOverloaded};

  if (is_measuring() && !call->is_array_piece) {
    if (const auto reason = prefers_cpu(lane, devices, now)) {
      return {reason, lane.queued() > 0 && has_everyone_come(lane, now)};
    }
  }
  lane.push(call, now);
  const auto is_filled = [&](const DeviceEstimate& device) { return lane.queued() % device.capacity == 0; };
  return {.needs_worker = lane.queued() == 1 || call->is_array_piece || has_everyone_come(lane, now) ||
                          std::ranges::any_of(devices, is_filled)};
}

std::optional<Reason> Scheduler::prefers_cpu(WorkloadQueue& lane, std::span<const DeviceEstimate> devices,
                                             Seconds now) {
  const CpuEstimate cpu = cpu_prospect(lane);
  const std::size_t crowd = std::max<std::size_t>(lane.crowd.peak(), 1);
  Seconds soonest = kForever;
  double device_rate = 0;
  bool are_cores_taken = false;
  for (const DeviceEstimate& device : devices) {
    // A batch in flight is part of the crowd's round, so it is not a delay on top of it.
    soonest = std::min(soonest, std::max(device.wait, device.work_for(lane.queued() + 1)));
    device_rate += rate(crowd, device.work_for(crowd) / device.load_limit);
    are_cores_taken |= device.shares_cores && device.smallest_useful_batch(cpu.per_request) != kNever;
  }
  if (soonest > cpu.time_for(crowd) + options_.max_wait) return Reason::kOverloaded;

  // Computing here is free if nobody else wants this core until a batch comes back.
  const bool is_core_spare = !are_cores_taken && lane.helpers + lane.callers_on_their_way() <= cpu.cores &&
                             next_completion(lane) > now + cpu.per_request;
  if (!is_core_spare || rate(cpu.cores, cpu.per_request) < kWorthHelping * device_rate) return std::nullopt;
  ++lane.helpers;
  return Reason::kSharedLoad;
}

// In the past if no batch is in flight.
Seconds Scheduler::next_completion(const WorkloadQueue& lane) const {
  Seconds earliest = kForever;
  for (const DeviceState& station : stations_) {
    for (const Turn* turn : station.turns) {
      if (turn->kind == Turn::Kind::kBatch && turn->lane == &lane) earliest = std::min(earliest, turn->expected_end);
    }
  }
  return earliest == kForever ? -kForever : earliest;
}

bool Scheduler::has_everyone_come(const WorkloadQueue& lane, Seconds now) const {
  const bool is_growing = now < lane.crowd.grew_at() + options_.max_wait;
  return !is_growing && lane.crowd.inside() >= lane.crowd.peak() && lane.callers_on_their_way() == 0;
}

Scheduler::Plan Scheduler::plan(WorkloadQueue& lane, std::size_t remaining, Seconds now) {
  const auto devices = prospects(lane, now);
  const std::size_t most = std::min(remaining, std::max<std::size_t>(lane.limit() / 4, 1));
  const std::size_t room = lane.limit() - lane.queued();
  if (devices.empty()) {
    if (lane.crossover == kNever) return {.reason = lane.refusal};
    return {std::min(most, room), false, Reason::kOverloaded};
  }
  if (!is_measuring()) {
    if (remaining < *options_.crossover) return {};
    std::size_t piece = *options_.crossover;
    for (const DeviceEstimate& device : devices) piece = std::max(piece, full_piece(device));
    return {std::min({piece, most, room}), false, Reason::kOverloaded};
  }

  const CpuEstimate cpu{lane.cpu_cost, options_.cores, 0};
  if (2 * packing_cost(lane.workload) > cpu.per_request) return {};
  Plan plan;
  double device_rate = 0;
  for (const DeviceEstimate& device : devices) {
    const std::size_t smallest = device.smallest_useful_batch(cpu.per_request);
    // A device may take what it finishes before the CPU would have finished everything.
    const Seconds allowed = cpu.time_for(remaining);
    std::size_t piece = std::min({full_piece(device), most, room});
    while (!device.shares_cores && piece > 0 && device.time_for(lane.queued() + piece) > allowed) piece /= 2;
    if (piece < smallest) continue;
    plan.piece = std::max(plan.piece, piece);
    plan.cpu_helps &= !device.shares_cores;
    device_rate += rate(piece, device.work_for(piece) / device.load_limit);
  }
  plan.cpu_helps &= rate(cpu.cores, cpu.per_request) >= kWorthHelping * device_rate;
  if (next_completion(lane) > -kForever || lane.queued() > 0) plan.reason = Reason::kSharedLoad;
  return plan;
}

}  // namespace convoy::batch
