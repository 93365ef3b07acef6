// The scheduler's answers to streams: what to do next, and what to make of it afterwards.
#include <algorithm>
#include <utility>

#include "batch/scheduler.h"

namespace convoy::batch {
namespace {

// A cost that no batch has confirmed for this long is measured again, when there is demand.
constexpr Seconds kFreshFor = 0.4;

// What a self-test, with its compiling, is taken to need when callers ask how busy a device is.
constexpr Seconds kSelfTestGuess = 1;

// How soon a stream looks again at a queue that it left for others.
constexpr Seconds kShortestPoll = 50e-6;

void begin(DeviceState& station, Turn& turn, Turn::Kind kind, WorkloadQueue* lane, Seconds now, Seconds expected) {
  station.turns.push_back(&turn);
  turn.kind = kind;
  turn.lane = lane;
  turn.started = now;
  turn.expected_end = now + expected;
}

}  // namespace

std::optional<Seconds> Scheduler::next(DeviceState& station, Turn& turn, Seconds now, Settled& settled) {
  turn.size = 0;
  if (station.turns.size() >= station.streams) return kForever;
  if (start_chore(station, turn, now)) return std::nullopt;

  Seconds ask_again = now < station.rest_until ? station.rest_until : kForever;
  WorkloadQueue* chosen = nullptr;
  for (WorkloadQueue& lane : lanes_) {
    if (lane.queued() == 0 || !station.serves(lane)) continue;
    const Verdict verdict = judge(station, lane, now);
    ask_again = std::min(ask_again, verdict.ask_again);
    if (verdict.hand_back) {
      lane.hand_back(*verdict.hand_back, settled);
      if (verdict.hand_back == Reason::kBelowCrossover) lane.crowd.expect_fewer();
    } else if (verdict.take > 0 && (!chosen || lane.oldest_arrival() < chosen->oldest_arrival())) {
      chosen = &lane;
      turn.size = verdict.take;
    }
  }
  if (!chosen) return ask_again;
  chosen->take(turn.size, turn.slices);
  begin(station, turn, Turn::Kind::kBatch, chosen, now, station.offer_for(*chosen).cost.time_of(turn.size));
  return std::nullopt;
}

// One chore at a time, so that the other streams stay free for batches.
bool Scheduler::start_chore(DeviceState& station, Turn& turn, Seconds now) {
  const auto is_chore = [](const Turn* other) { return other->kind != Turn::Kind::kBatch; };
  if (now < station.rest_until || std::ranges::any_of(station.turns, is_chore)) return false;
  if (std::exchange(station.has_dead_keys, false)) {
    begin(station, turn, Turn::Kind::kForgetKeys, nullptr, now, 0);
    return true;
  }
  for (WorkloadQueue& lane : lanes_) {
    const WorkloadSupport& offer = station.offer_for(lane);
    if (offer.state == WorkloadSupport::State::kUntested) {
      begin(station, turn, Turn::Kind::kSelfTest, &lane, now, kSelfTestGuess);
      return true;
    }
    if (offer.state == WorkloadSupport::State::kReady && offer.needs_timing) {
      begin(station, turn, Turn::Kind::kTiming, &lane, now, 4 * offer.cost.time_of(1));
      return true;
    }
  }
  return false;
}

std::size_t Scheduler::smallest_batch(const WorkloadQueue& lane, const DeviceEstimate& device) const {
  if (lane.has_array_piece()) return 1;
  return is_measuring() ? device.smallest_useful_batch(lane.cpu_cost) : *options_.crossover;
}

Scheduler::Verdict Scheduler::judge(DeviceState& station, const WorkloadQueue& lane, Seconds now) {
  const auto devices = prospects(lane, now);
  if (devices.empty()) return {};
  std::size_t position = 0;
  for (auto other = stations_.begin(); &*other != &station; ++other) position += other->serves(lane) ? 1 : 0;
  const DeviceEstimate& device = devices[position];

  const Seconds deadline = lane.oldest_arrival() + options_.max_wait;
  const Verdict look_again{.ask_again = now < deadline ? deadline : now + std::max(options_.max_wait, kShortestPoll)};

  // What counts against the crossover is the whole crowd: those outside the queue are the CPU's backlog.
  const bool is_crowded =
      lane.has_array_piece() || options_.offloads_every_call() || lane.crowd.inside() >= lane.crossover;
  std::size_t smallest = kNever;
  for (const DeviceEstimate& other : devices) smallest = std::min(smallest, smallest_batch(lane, other));
  if (!is_crowded || lane.queued() < smallest) {
    // Callers who were handed back return one by one as they finish. Without patience they would never gather again.
    const bool are_more_coming = is_crowded && smallest != kNever && lane.callers_on_their_way() > 0;
    const Seconds patience = are_more_coming ? 2 * static_cast<double>(smallest) * lane.cpu_cost : 0;
    return now < deadline + patience ? look_again : Verdict{.hand_back = Reason::kBelowCrossover};
  }

  const bool is_gathering =
      now < deadline && !lane.has_array_piece() && lane.queued() < device.capacity && !has_everyone_come(lane, now);
  if (is_gathering || now < station.rest_until || lane.queued() < smallest_batch(lane, device)) return look_again;

  // A device whose units are all busy gains nothing from a small batch now, so the batch grows until they are not.
  const Seconds until_needed = device.wait - device.cost.fixed;
  if (until_needed > 0 && !lane.has_array_piece() && lane.queued() < device.capacity) {
    return {.ask_again = now + std::max(until_needed, kShortestPoll)};
  }

  // A device that would refuse this batch must not count as the sooner one.
  for (DeviceEstimate& other : prospects_) {
    if (lane.queued() < smallest_batch(lane, other)) other.wait = kForever;
  }
  const std::size_t share = fair_share(device, devices, lane.queued());
  const bool is_enough = share >= std::min({smallest_batch(lane, device), device.capacity});
  return is_enough ? Verdict{.take = share} : look_again;
}

void Scheduler::finished_batch(DeviceState& station, Turn& turn, std::span<const Item> items, Seconds time, Seconds now,
                               Settled& settled) {
  std::size_t declined = 0;
  const Item* item = items.data();
  for (Slice& slice : turn.slices) {
    Outcome* outcome = slice.call->outcomes.data() + slice.first;
    turn.lane->release(slice);
    settle(slice, Outcome::route(station.traits.route), settled);
    for (std::size_t i = 0; i < slice.count; ++i, ++item) {
      if (!item->declined) continue;
      outcome[i] = Reason::kConfirmation;
      ++declined;
    }
  }
  WorkloadSupport& offer = station.offer_for(*turn.lane);
  offer.cost.learn(turn.size, time, declined);
  offer.stale_at = now + kFreshFor;
  finished(station, turn, now);
}

void Scheduler::finished_timing(DeviceState& station, Turn& turn, const BatchCost& cost, Seconds now,
                                Settled& settled) {
  WorkloadSupport& offer = station.offer_for(*turn.lane);
  offer.state = WorkloadSupport::State::kReady;
  offer.cost = cost;
  offer.needs_timing = false;
  // Timing takes at most 1% of the cores, or a tenth of a GPU.
  const Seconds spent = turn.kind == Turn::Kind::kTiming ? now - turn.started : 4 * cost.time_of(1);
  offer.stale_at = now + std::max(kFreshFor, spent * (station.traits.shares_cores ? 100 : 10));
  finished(station, turn, now);
  publish(*turn.lane, now, settled);
}

void Scheduler::finished(DeviceState& station, Turn& turn, Seconds now) {
  std::erase(station.turns, &turn);
  // A self-test is mostly compiling, which keeps no GPU busy.
  const Seconds busy = turn.kind == Turn::Kind::kSelfTest ? 0 : now - turn.started;
  if (load_limit(station) < 1) station.rest_until = now + busy * (1 / load_limit(station) - 1);
}

bool Scheduler::has_work_waiting() const {
  return std::ranges::any_of(lanes_, [](const WorkloadQueue& lane) { return lane.queued() > 0; });
}

}  // namespace convoy::batch
