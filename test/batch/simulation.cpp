#include "test/batch/simulation.h"

#include <algorithm>
#include <utility>

namespace convoy::test {

using namespace batch;

struct Simulation::Caller final : Call {
  void wake() override {}

  Seconds began = 0;
  bool repeats = false;
};

Seconds Simulation::Tally::p99() {
  std::ranges::sort(latencies);
  return latencies.at(latencies.size() * 99 / 100);
}

Simulation::Simulation(Options options) : options_(std::move(options)) { options_.cores = 1; }

SimulatedDevice& Simulation::add_device(Seconds fixed, Seconds per_request) {
  SimulatedDevice& device = devices_.emplace_back();
  device.fixed = fixed;
  device.per_request = per_request;
  return device;
}

void Simulation::set_callers(std::size_t callers) {
  for (wanted_callers_ = callers; callers_ < callers; ++callers_) start_call(true);
}

void Simulation::add_bursts(std::size_t size, Seconds period) {
  for (std::size_t i = 0; i < size; ++i) start_call(false);
  at(now_ + period, [=, this] { add_bursts(size, period); });
}

Simulation::Tally Simulation::run_for(Seconds duration) {
  for (auto device = std::next(devices_.begin(), scheduler_.stations().size()); device != devices_.end(); ++device) {
    DeviceState& station = scheduler_.stations().emplace_back(*device);
    scheduler_.opened(station, device->streams);
    for (std::size_t i = 0; i < device->streams; ++i) workers_.push_back({station, *device});
  }
  for (SimulatedDevice& device : devices_) device.busy_time = 0, device.answered = 0;
  tally_ = {.duration = duration};
  const Seconds end = now_ + duration;
  while (!events_.empty() && events_.begin()->first < end) {
    auto event = events_.extract(events_.begin());
    now_ = event.key();
    event.mapped()();
  }
  now_ = end;
  return tally_;
}

void Simulation::on_thread(std::function<Seconds()> step) {
  thread_steps_.push_back(std::move(step));
  if (!std::exchange(is_thread_busy_, true)) at(now_, [this] { run_thread(); });
}

void Simulation::run_thread() {
  is_thread_busy_ = !thread_steps_.empty();
  if (!is_thread_busy_) return;
  const auto step = std::move(thread_steps_.front());
  thread_steps_.pop_front();
  at(now_ + step(), [this] { run_thread(); });
}

void Simulation::start_call(bool repeats) {
  const auto caller = std::make_shared<Caller>();
  caller->requests.add(0, 0);
  caller->began = now_;
  caller->repeats = repeats;
  on_thread([=, this] { return route(caller, true); });
}

bool Simulation::is_crowd_enough() {
  if (lane_.crowd.peak() < options_.crossover.value_or(2)) return false;
  if (now_ >= lane_.next_review) {
    scheduler_.review(lane_, now_, settled_);
    rouse_workers();
  }
  return lane_.crowd.peak() >= lane_.crossover;
}

// As Engine::run does it.
Seconds Simulation::route(const std::shared_ptr<Caller>& caller, bool may_look) {
  if (may_look) lane_.crowd.enter(0, now_);
  if (!is_crowd_enough()) {
    const WorkloadQueue::Look look = may_look ? lane_.should_look(true, now_) : WorkloadQueue::Look::kNo;
    if (look == WorkloadQueue::Look::kNo) return finish_call(caller, Reason::kBelowCrossover);
    on_thread([=, this] {
      if (look == WorkloadQueue::Look::kAsScout) lane_.scout_returned();
      return route(caller, false);
    });
    return kJobHandOff;
  }
  const auto admission = scheduler_.submit(lane_, caller, now_);
  if (admission.needs_worker) rouse_workers();
  return admission.refusal ? finish_call(caller, *admission.refusal) : kJobHandOff;
}

// A job that has not paused keeps the thread, so its next call comes before anyone else's.
Seconds Simulation::finish_call(const std::shared_ptr<Caller>& caller, Outcome outcome) {
  thread_steps_.emplace_front([=, this] {
    if (outcome == Reason::kSharedLoad) --lane_.helpers;
    lane_.crowd.leave();
    ++(outcome.is_offloaded() ? tally_.offloaded : tally_.on_cpu);
    tally_.latencies.push_back(now_ - std::exchange(caller->began, now_));
    if (caller->repeats && callers_ <= wanted_callers_) return route(caller, true);
    callers_ -= caller->repeats ? 1 : 0;
    return 0.0;
  });
  return outcome.is_offloaded() ? 0 : kCpuCost;
}

void Simulation::rouse_workers() {
  at(now_, [this] {
    for (Worker& worker : workers_) poll(worker);
  });
}

void Simulation::poll(Worker& worker) {
  if (worker.is_busy) return;
  const auto ask_again = scheduler_.next(worker.station, worker.turn, now_, settled_);
  wake_settled();
  if (!ask_again) return start_turn(worker);
  if (std::exchange(worker.timer, *ask_again) == *ask_again || *ask_again == kForever) return;
  at(*ask_again, [this, &worker] {
    if (worker.timer == now_) poll(worker);
  });
}

void Simulation::start_turn(Worker& worker) {
  SimulatedDevice& device = worker.device;
  const bool is_batch = worker.turn.kind == Turn::Kind::kBatch;
  const Seconds work = device.per_request * static_cast<double>(worker.turn.size);
  device.units_free_at = (device.is_on_cores ? now_ : std::max(now_, device.units_free_at)) + work;
  const Seconds time = is_batch ? device.units_free_at + device.fixed - now_ : 6 * (device.fixed + device.per_request);
  worker.is_busy = true;
  tally_.batches += is_batch ? 1 : 0;
  if (device.running++ == 0) device.busy_since = now_;
  at(now_ + time, [this, &worker, time] { end_turn(worker, time); });
}

void Simulation::end_turn(Worker& worker, Seconds time) {
  SimulatedDevice& device = worker.device;
  if (--device.running == 0) device.busy_time += now_ - device.busy_since;
  if (worker.turn.kind == Turn::Kind::kBatch) {
    std::vector<Item> items(worker.turn.size);
    const auto declined = static_cast<std::size_t>(device.declines * static_cast<double>(items.size()));
    for (std::size_t i = 0; i < declined; ++i) items[i].declined = true;
    device.answered += items.size() - declined;
    scheduler_.finished_batch(worker.station, worker.turn, items, time, now_, settled_);
  } else {
    scheduler_.finished_timing(worker.station, worker.turn, {device.fixed, device.per_request}, now_, settled_);
  }
  worker.turn.slices.clear();
  worker.is_busy = false;
  wake_settled();
  rouse_workers();
}

void Simulation::wake_settled() {
  for (const auto& call : std::exchange(settled_, {})) {
    on_thread(
        [this, caller = std::static_pointer_cast<Caller>(call)] { return finish_call(caller, caller->outcomes[0]); });
  }
}

}  // namespace convoy::test
