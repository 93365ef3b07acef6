// The scheduler's view of devices: bringing them up, setting them aside, and telling callers what they offer.
#include <algorithm>

#include "batch/scheduler.h"

namespace convoy::batch {
namespace {

constexpr Seconds kReviewInterval = 0.005;

bool is_in_demand(const WorkloadQueue& lane) { return lane.next_review > 0; }

}  // namespace

void Scheduler::set_search(bool is_searching, Reason without_device, Seconds now, Settled& settled) {
  is_searching_ = is_searching;
  without_device_ = without_device;
  review_lanes_in_demand(now, settled);
}

void Scheduler::review(WorkloadQueue& lane, Seconds now, Settled& settled) {
  lane.next_review = now + kReviewInterval;
  for (DeviceState& station : stations_) ask(station, lane, now);
  publish(lane, now, settled);
}

void Scheduler::review_lanes_in_demand(Seconds now, Settled& settled) {
  for (WorkloadQueue& lane : lanes_) {
    if (is_in_demand(lane)) review(lane, now, settled);
  }
}

void Scheduler::ask(DeviceState& station, WorkloadQueue& lane, Seconds now) {
  WorkloadSupport& offer = station.offer_for(lane);
  if (offer.state == WorkloadSupport::State::kUnasked) {
    offer.capacity = std::min(station.device.capacity(lane.workload), lane.limit());
    if (offer.capacity == 0) return;
    offer.state = WorkloadSupport::State::kUntested;
  }
  if (offer.state == WorkloadSupport::State::kReady && is_measuring() && now >= offer.stale_at)
    offer.needs_timing = true;

  const bool may_retry = station.phase == DeviceState::Phase::kSetAside && now >= station.retry_at;
  if (!is_stopped_ && (station.phase == DeviceState::Phase::kClosed || may_retry))
    station.phase = DeviceState::Phase::kOpening;
}

void Scheduler::opened(DeviceState& station, std::size_t streams) {
  station.phase = DeviceState::Phase::kOpen;
  station.streams = load_limit(station) < 1 ? 1 : streams;
}

std::size_t Scheduler::failed(DeviceState& station, bool is_fatal, Seconds now, Settled& settled) {
  const std::size_t batches = station.turns.size();
  for (Turn* turn : station.turns) {
    // The turn keeps its share of each call, because its stream may still be writing there.
    for (Slice slice : turn->slices) {
      slice.call->is_abandoned = true;
      turn->lane->release(slice);
      settle(slice, Reason::kFault, settled);
    }
  }
  station.turns.clear();
  for (WorkloadSupport& offer : station.offers) offer.state = WorkloadSupport::State::kUnasked;
  ++station.generation;
  station.phase = is_fatal ? DeviceState::Phase::kDead : DeviceState::Phase::kSetAside;
  station.retry_at = station.retry.after_failure(now);
  for (WorkloadQueue& lane : lanes_) {
    if (is_in_demand(lane)) publish(lane, now, settled);
  }
  return batches;
}

void Scheduler::stop(Seconds now, Settled& settled) {
  is_stopped_ = true;
  for (WorkloadQueue& lane : lanes_) publish(lane, now, settled);
}

Reason Scheduler::why_unserved(const WorkloadQueue& lane) {
  if (is_stopped_) return Reason::kNoDevice;
  if (is_searching_) return Reason::kStarting;
  Reason reason = stations_.empty() || without_device_ != Reason::kNoDevice ? without_device_ : Reason::kUnsupported;
  for (DeviceState& station : stations_) {
    const WorkloadSupport& ours = station.offer_for(lane);
    if (ours.capacity == 0) continue;
    // Nobody waits for a device that has just failed. One that has since passed a self-test has earned trust again.
    const bool is_trusted =
        station.generation == 0 || std::ranges::any_of(station.offers, [](const WorkloadSupport& offer) {
          return offer.state == WorkloadSupport::State::kReady;
        });
    // After a fault, only the lane's next review brings on a self-test, and callers who wait make no review.
    if (is_trusted && ours.state != WorkloadSupport::State::kUnasked) return Reason::kStarting;
    reason = Reason::kFault;
  }
  return reason;
}

void Scheduler::publish(WorkloadQueue& lane, Seconds now, Settled& settled) {
  const auto devices = prospects(lane, now);
  if (!devices.empty()) {
    lane.refusal = Reason::kBelowCrossover;
    lane.crossover = is_measuring() ? find_crossover(devices, cpu_prospect(lane), lane.limit()) : *options_.crossover;
    return;
  }
  const Reason reason = why_unserved(lane);
  const bool callers_wait = reason == Reason::kStarting && options_.offloads_every_call();
  lane.refusal = reason;
  lane.crossover = callers_wait ? 1 : kNever;
  if (!callers_wait) lane.hand_back(reason, settled);
}

CpuEstimate Scheduler::cpu_prospect(const WorkloadQueue& lane) const {
  const std::size_t threads = lane.crowd.threads();
  const bool is_many = threads == ConcurrencyEstimate::kMostThreads;
  const bool are_jobs = !is_many && lane.crowd.peak() > threads;
  return {.per_request = lane.cpu_cost,
          .cores = is_many ? options_.cores : std::min(threads, options_.cores),
          .hand_off = are_jobs ? kJobHandOff : kThreadHandOff};
}

std::span<const DeviceEstimate> Scheduler::prospects(const WorkloadQueue& lane, Seconds now) {
  prospects_.clear();
  for (DeviceState& station : stations_) {
    if (!is_stopped_ && station.serves(lane))
      prospects_.push_back(station.prospect_for(lane, load_limit(station), now));
  }
  return prospects_;
}

}  // namespace convoy::batch
