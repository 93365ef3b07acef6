// The pool as callers see it.
#include "batch/worker_pool.h"

#include <algorithm>
#include <utility>

namespace convoy::batch {
namespace {

Options with_cores(Options options) {
  if (options.cores == 0) options.cores = available_cores();
  return options;
}

}  // namespace

WorkerPool::WorkerPool(Options options, std::vector<Finder> finders, Reason without_device)
    : options_(with_cores(std::move(options))),
      without_device_(without_device),
      counters_(options_),
      scheduler_(options_) {
  for (Finder& finder : finders) searches_.push_back({std::move(finder)});
  Settled none;
  publish_searches(none);
}

WorkloadQueue& WorkerPool::lane_for(const Workload& workload) {
  std::atomic<WorkloadQueue*>& lane = lanes_.at(workload.id());
  if (WorkloadQueue* known = lane.load(std::memory_order_acquire)) return *known;
  const Lock lock(mutex_);
  if (!lane) lane = &scheduler_.add_lane(workload);
  return *lane;
}

void WorkerPool::review(WorkloadQueue& lane) {
  Settled settled;
  Lock lock(mutex_);
  start_searches(settled);
  scheduler_.review(lane, now(), settled);
  start_openings(settled);
  for (DeviceState& station : scheduler_.stations()) {
    const WorkloadSupport& offer = station.offer_for(lane);
    if (offer.state == WorkloadSupport::State::kUntested || offer.needs_timing)
      crews_[&station].work_arrived.notify_one();
  }
  wake(lock, settled);
}

std::optional<Reason> WorkerPool::submit(WorkloadQueue& lane, const std::shared_ptr<Call>& call, Seconds now) {
  const Lock lock(mutex_);
  const Scheduler::Admission admission = scheduler_.submit(lane, call, now);
  if (admission.needs_worker) rouse_workers();
  return admission.refusal;
}

Scheduler::Plan WorkerPool::plan(WorkloadQueue& lane, std::size_t remaining) {
  const Lock lock(mutex_);
  return scheduler_.plan(lane, remaining, now());
}

void WorkerPool::forget_dead_keys() {
  const Lock lock(mutex_);
  for (DeviceState& station : scheduler_.stations()) station.has_dead_keys = !station.traits.computes_on_worker;
  rouse_workers();
}

void WorkerPool::stop() {
  Settled settled;
  Lock lock(mutex_);
  is_stopping_ = true;
  scheduler_.stop(now(), settled);
  for (auto& [station, crew] : crews_) crew.work_arrived.notify_all();
  watches_changed_.notify_all();
  wake(lock, settled);
  lock.lock();
  watches_changed_.wait(lock, [&] { return threads_ == 0; });
}

void WorkerPool::rouse_workers() {
  for (auto& [station, crew] : crews_) crew.work_arrived.notify_one();
}

// Leaves the lock released: waking makes system calls, and dropping a call may free a key, which comes back here.
void WorkerPool::wake(Lock& lock, Settled& settled) {
  lock.unlock();
  waker_.wake(settled);
}

}  // namespace convoy::batch
