// The pool's threads: searches for devices, workers for their streams, and the watchdog.
#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

#include "batch/self_test.h"
#include "batch/worker_pool.h"

namespace convoy::batch {
namespace {

// A device that keeps hanging is not retried while this many threads are still stuck.
constexpr std::ptrdiff_t kMostStuckThreads = 16;

void sleep_until(std::condition_variable& condition, std::unique_lock<std::mutex>& lock, Seconds time) {
  if (time == kForever) return condition.wait(lock);
  condition.wait_for(lock, std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<Seconds>(time - now())));
}

}  // namespace

// With the lock.
bool WorkerPool::spawn(std::function<void()> body) {
  try {
    start_thread([self = shared_from_this(), body = std::move(body)] {
      body();
      const Lock lock(self->mutex_);
      --self->threads_;
      self->watches_changed_.notify_all();
    }).detach();
  } catch (const std::exception& error) {
    options_.log(std::string("cannot start a thread: ") + error.what());
    return false;
  }
  ++threads_;
  return true;
}

void WorkerPool::start_searches(Settled& settled) {
  for (Search& search : searches_) {
    if (is_stopping_ || now() < search.start_at) continue;
    search.start_at = kForever;
    has_watchdog_ = has_watchdog_ || spawn([this] { watch_over(); });
    if (has_watchdog_ && !has_too_many_stuck() && spawn([this, &search] { run_search(search); })) {
      fork_spoilers_ += search.finder.survives_fork ? 0 : 1;
      search.is_awaited = search.retry.is_first_try();
      publish_searches(settled);
    } else {
      fail_search(search, Reason::kNoResources, settled);
    }
  }
}

void WorkerPool::run_search(Search& search) {
  Settled settled;
  std::vector<std::unique_ptr<Device>> found;
  const auto give_up = [&](const std::string& problem, bool is_fatal, Settled& handed_back) {
    options_.log("looking for devices: " + problem);
    counters_.count_faults(1);
    fail_search(search, Reason::kFault, handed_back);
    if (is_fatal) search.start_at = kForever;
  };
  Lock lock(mutex_);
  if (watched(
          lock, options_.start_deadline, give_up, [&] { found = search.finder.find(); }, settled)) {
    if (found.empty() && !search.finder.survives_fork) --fork_spoilers_;
    for (auto& device : found) {
      crews_[&scheduler_.stations().emplace_back(*device)];
      devices_.push_back(std::move(device));
    }
    search.is_awaited = false;
    search.failure.reset();
    publish_searches(settled);
    start_openings(settled);
  }
  wake(lock, settled);
}

void WorkerPool::fail_search(Search& search, Reason reason, Settled& settled) {
  search.is_awaited = false;
  search.failure = reason;
  search.start_at = search.retry.after_failure(now());
  publish_searches(settled);
}

void WorkerPool::publish_searches(Settled& settled) {
  Reason without_device = without_device_;
  for (const Search& search : searches_) without_device = search.failure.value_or(without_device);
  scheduler_.set_search(std::ranges::any_of(searches_, &Search::is_awaited), without_device, now(), settled);
}

bool WorkerPool::has_too_many_stuck() const {
  return std::ranges::count_if(watches_, &Watch::is_overdue) >= kMostStuckThreads;
}

void WorkerPool::start_openings(Settled& settled) {
  for (DeviceState& station : scheduler_.stations()) {
    const unsigned generation = station.generation;
    if (station.phase != DeviceState::Phase::kOpening) continue;
    if (std::exchange(crews_[&station].opened_generation, generation) == generation) continue;
    if (has_too_many_stuck() || !spawn([this, &station, generation] { open(station, generation); })) {
      scheduler_.failed(station, false, now(), settled);
    }
  }
}

void WorkerPool::open(DeviceState& station, unsigned generation) {
  Settled settled;
  auto streams = std::make_shared<std::vector<std::unique_ptr<Stream>>>(1);
  Lock lock(mutex_);
  const auto open_streams = [&] { *streams = station.device.open(); };
  if (watched(lock, options_.start_deadline, failure_of(station, generation), open_streams, settled)) {
    // This thread works the first stream. A stream that gets no thread of its own stays idle.
    std::size_t working = 1;
    while (working < streams->size() &&
           spawn([=, this, &station] { work(station, generation, std::move((*streams)[working])); })) {
      ++working;
    }
    scheduler_.opened(station, working);
    options_.log(station.traits.name + ": opened");
    wake(lock, settled);
    return work(station, generation, std::move(streams->front()));
  }
  watched(
      lock, options_.deadline, failure_of(station, generation), [&] { streams.reset(); }, settled);
  wake(lock, settled);
}

void WorkerPool::work(DeviceState& station, unsigned generation, std::unique_ptr<Stream> stream) {
  Settled settled;
  Turn turn;
  std::vector<Item> items;
  Lock lock(mutex_);
  std::condition_variable& work_arrived = crews_[&station].work_arrived;
  while (station.generation == generation && !is_stopping_) {
    const auto ask_again = scheduler_.next(station, turn, now(), settled);
    if (ask_again && settled.empty()) {
      sleep_until(work_arrived, lock, *ask_again);
      continue;
    }
    if (!ask_again) {
      if (scheduler_.has_work_waiting()) rouse_workers();
      take_turn(lock, station, generation, *stream, turn, items, settled);
    }
    wake(lock, settled);
    turn.slices.clear();
    lock.lock();
  }
  watched(
      lock, options_.deadline, failure_of(station, generation), [&] { stream.reset(); }, settled);
  wake(lock, settled);
}

void WorkerPool::take_turn(Lock& lock, DeviceState& station, unsigned generation, Stream& stream, Turn& turn,
                           std::vector<Item>& items, Settled& settled) {
  const std::size_t capacity = turn.lane ? station.offer_for(*turn.lane).capacity : 0;
  const bool is_batch = turn.kind == Turn::Kind::kBatch;
  if (is_batch) counters_.count_batch(turn.lane->workload.traits().operation);

  Seconds time = 0;
  BatchCost cost;
  const auto body = [&] {
    if (turn.kind == Turn::Kind::kForgetKeys) return stream.forget_dead_keys();
    const Workload& workload = turn.lane->workload;
    if (is_batch) {
      items.clear();
      for (const Slice& slice : turn.slices) {
        for (std::size_t i = 0; i < slice.count; ++i) items.push_back(slice.call->requests[slice.first + i]);
      }
      time = run_timed(station.traits, stream, workload, items);
      return;
    }
    if (turn.kind == Turn::Kind::kSelfTest) cost = self_test(station.traits, stream, workload, capacity);
    if (!options_.crossover) cost = measure(station.traits, stream, workload, capacity);
  };
  // Any turn may be held up by the batches of the device's other streams.
  Seconds allowed = is_batch ? options_.deadline : options_.start_deadline;
  for (const Turn* other : station.turns) allowed += 10 * (other->expected_end - other->started);
  if (!watched(lock, allowed, failure_of(station, generation), std::ref(body), settled)) return;
  if (station.generation != generation) return;

  if (is_batch) return scheduler_.finished_batch(station, turn, items, time, now(), settled);
  if (turn.kind == Turn::Kind::kForgetKeys) return scheduler_.finished(station, turn, now());
  scheduler_.finished_timing(station, turn, cost, now(), settled);
  if (turn.kind == Turn::Kind::kSelfTest)
    options_.log(station.traits.name + ": ready for " + turn.lane->workload.traits().name);
}

decltype(WorkerPool::Watch::give_up) WorkerPool::failure_of(DeviceState& station, unsigned generation) {
  return [this, &station, generation](const std::string& problem, bool is_fatal, Settled& settled) {
    if (is_fatal && station.phase == DeviceState::Phase::kSetAside) station.phase = DeviceState::Phase::kDead;
    if (station.generation != generation) return;
    options_.log(station.traits.name + (is_fatal ? ": lost for good: " : ": set aside: ") + problem);
    counters_.count_faults(std::max<std::size_t>(scheduler_.failed(station, is_fatal, now(), settled), 1));
    crews_[&station].work_arrived.notify_all();
    rouse_workers();
  };
}

bool WorkerPool::watched(Lock& lock, Seconds allowed, decltype(Watch::give_up) give_up,
                         const std::function<void()>& body, Settled& settled) {
  const auto watch = watches_.insert(watches_.end(), {now() + allowed, std::move(give_up)});
  if (watch->due < watchdog_wakes_at_) watches_changed_.notify_all();
  wake(lock, settled);

  std::optional<std::string> problem;
  bool is_fatal = false;
  try {
    body();
  } catch (const std::exception& error) {
    problem = error.what();
    is_fatal = dynamic_cast<const FatalDeviceError*>(&error) != nullptr;
  }

  lock.lock();
  const bool was_overdue = watch->is_overdue;
  if (was_overdue) ++threads_;
  if (problem && !was_overdue) watch->give_up(*problem, is_fatal, settled);
  watches_.erase(watch);
  return !problem && !was_overdue;
}

// `threads_` leaves out those that are overdue, so the watchdog is the last to go when the pool stops.
void WorkerPool::watch_over() {
  Settled settled;
  Lock lock(mutex_);
  while (!is_stopping_ || threads_ > 1) {
    watchdog_wakes_at_ = kForever;
    bool has_given_up = false;
    for (Watch& watch : watches_) {
      if (watch.is_overdue) continue;
      if (now() < watch.due) {
        watchdog_wakes_at_ = std::min(watchdog_wakes_at_, watch.due);
        continue;
      }
      watch.is_overdue = has_given_up = true;
      --threads_;
      watch.give_up("it missed its deadline", false, settled);
    }
    if (has_given_up) {
      wake(lock, settled);
      lock.lock();
    } else {
      sleep_until(watches_changed_, lock, watchdog_wakes_at_);
    }
  }
}

}  // namespace convoy::batch
