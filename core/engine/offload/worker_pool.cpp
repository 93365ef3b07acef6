#include "core/engine/offload/worker_pool.h"

#include <algorithm>
#include <exception>
#include <functional>
#include <list>
#include <new>
#include <string_view>
#include <utility>

#include "core/base/cancellation.h"
#include "core/engine/offload/service_policy.h"
#include "core/engine/self_test.h"

namespace convoy::engine {
namespace {

// What a burst has made a stream allocate is given back after one or two of these.
constexpr Seconds kSpareMemoryIsKeptFor = 1;

// Other cores wrote the calls, so each is fetched some way ahead of its use.
void list_items(std::span<const Slice> slices, std::vector<Item>& items) {
  constexpr std::size_t kAhead = 8;
  items.clear();
  for (std::size_t place = 0; place < slices.size(); ++place) {
    if (place + 2 * kAhead < slices.size()) __builtin_prefetch(&slices[place + 2 * kAhead].call->requests);
    if (place + kAhead < slices.size()) slices[place + kAhead].call->requests.prefetch();
    const Slice& slice = slices[place];
    for (std::size_t i = 0; i < slice.count; ++i) items.push_back(slice.call->requests[slice.first + i]);
  }
}

using DevicePhase = Monitor::DevicePhase;

// Any stay in a driver may be held up by the batches of the device's other streams.
Seconds time_allowed(const DeviceState& device, Seconds deadline) {
  for (const Assignment* other : device.assignments) deadline += 10 * (other->expected_end - other->started);
  return deadline;
}

}  // namespace

WorkerPool::WorkerPool(std::enable_shared_from_this<Parts>& owner, const Options& options, const Backends& backends,
                       Counters& counters, const WorkloadStates& states)
    : owner_(owner),
      options_(options),
      after_self_test_(backends.after_self_test),
      counters_(counters),
      states_(states),
      service_(backends.make_service ? backends.make_service(options_, counters_) : nullptr),
      devices_(states, backends) {}

// Owns nothing if a stopped thread holds the lock, or that of a queue, which is taken under it. With no patience, it
// does not wait for the first at all.
WorkerPool::Lock WorkerPool::lock_for_caller(Seconds patience) {
  Lock lock = patience > 0 ? mutex_.lock_within(patience) : Lock(mutex_, std::try_to_lock);
  for (const WorkloadState& state : states_) {
    if (lock && state.offload.queue.is_held_up(std::max(patience, options_.deadline))) lock.unlock();
  }
  return lock;
}

// A caller does not wait for the lock, unless a fixed crossover needs a first verdict. The next one will review.
void WorkerPool::review(WorkloadState& state, const Load& load) {
  const CancellationDeferred deferred;
  if (service_) paused_jobs_.withdraw_overdue(options_.deadline, now());
  CallList answered;
  Lock lock = lock_for_caller(options_.is_measuring() || state.offload.uses_devices ? 0 : options_.deadline);
  if (!lock) return;
  policy_.note_demand(state, load, now());
  start_what_is_wanted(answered);  // First, so that no job is queued before there is a watchdog.
  policy_.review(state, load, now(), answered);
  for (DeviceState& device : devices_) {
    const DeviceState::Support& support = device.support_for(state);
    if (support.stage == DeviceState::Support::Stage::kWanted || support.needs_timing) {
      work_arrived_[device.index].notify_one();
    }
  }
  wake(lock, answered);
}

PieceRoute WorkerPool::route_piece(WorkloadState& state, std::size_t remaining, std::size_t unsent) {
  const Lock lock = lock_for_caller(options_.deadline);
  return lock ? policy_.route_piece(state, remaining, unsent, now()) : PieceRoute{.reason = Reason::kOverloaded};
}

Offer WorkerPool::make_offer(WorkloadState& state, const HostLoad& host) {
  if (now() >= state.offload.next_review) review(state, state.load_of_calls());
  const Lock lock(mutex_);
  return best_offer(devices_, states_, state, host, now());
}

std::optional<Reason> WorkerPool::submit(WorkloadState& state, const std::shared_ptr<Call>& call, Seconds now) {
  if (mutex_.is_wanted_since(now - options_.deadline)) return Reason::kOverloaded;
  const WorkloadQueue::Admission admission =
      state.offload.queue.push(call, DeviceScheduler::expected_callers(state, now), now, options_.deadline);
  if (admission.needs_worker) notify_workers();
  return admission.refusal;
}

// The watchdog bounds a device's time, but a caller may be stopped while it holds a lock that the workers need, or
// before it has woken a worker or a call that it took on. A call is given up if that seems so twice running.
bool WorkerPool::await(BlockingCall& call) {
  for (bool is_under_way = true;;) {
    call.sleep_until(now() + options_.deadline);
    if (call.is_woken()) return true;
    if (!is_under_way) break;
    notify_workers();
    const Lock lock = lock_for_caller(options_.deadline);
    is_under_way = lock && call.unanswered > 0;
  }
  call.is_abandoned = true;
  return false;
}

void WorkerPool::forget_key(std::uint64_t serial) {
  if (service_) return service_->forget_key(serial);
  if (device_count_ == 0) return;
  has_dead_keys_ = true;
  notify_workers();
}

// A signal handler that calls exit may have interrupted this very thread while it held a lock. No worker can then get
// past that lock either.
void WorkerPool::stop() {
  const Seconds patience = std::max(options_.deadline, 0.25);
  watchdog_.note_stopping();
  CallList answered;
  Lock lock = lock_for_caller(patience);
  if (!lock) return;
  devices_.stop();
  policy_.devices_changed(now(), answered);
  for (EventCount& workers : work_arrived_) workers.notify_all();
  wake(lock, answered);
  lock = mutex_.lock_within(patience);
  if (lock) watchdog_.wait_for_threads(lock);
}

template <class Body>
bool WorkerPool::start_thread(const Body& body) {
  try {
    watchdog_.start_thread(owner_.shared_from_this(), body);
    return true;
  } catch (const std::exception& error) {
    options_.say({"cannot start a thread: ", error.what()});
    return false;
  }
}

// Sets the device aside if `body` fails, unless it has been closed since this generation.
template <class Body>
bool WorkerPool::watch(Lock& lock, DeviceState& device, unsigned generation, Seconds allowed, const Body& body,
                       CallList& answered) {
  const auto give_up = [&](std::string_view problem, bool is_fatal, CallList& handed_back) {
    if (is_fatal && device.phase == DeviceState::Phase::kSetAside) {
      device.phase = DeviceState::Phase::kLost;
      ++lost_devices_;
      counters_.note_phase(device.name(), DevicePhase::kLost);
    }
    if (device.generation != generation) return;
    options_.say({device.traits.name, is_fatal ? ": lost for good: " : ": set aside: ", problem});
    counters_.count_faults(std::max<std::size_t>(device.assignments.size(), 1), device.name(), problem);
    set_aside(device, is_fatal, handed_back);
  };
  return watchdog_.watch(lock, allowed, std::cref(give_up), std::cref(body), answered);
}

void WorkerPool::start_what_is_wanted(CallList& answered) {
  if (devices_.is_stopped()) return;
  if (Search& search = devices_.search(); search.phase == Search::Phase::kWanted) {
    search.phase = Search::Phase::kRunning;
    ++fork_spoilers_;
    if (start_thread([this] { search_for_devices(); })) return;
    --fork_spoilers_;
    search.fail(Reason::kNoResources, false, now());
    policy_.devices_changed(now(), answered);
  }
  for (DeviceState& device : devices_) {
    if (device.phase != DeviceState::Phase::kWanted) continue;
    device.phase = DeviceState::Phase::kOpening;
    counters_.note_phase(device.name(), DevicePhase::kStarting);
    if (!start_thread([this, &device, generation = device.generation] { open(device, generation); })) {
      set_aside(device, false, answered);
    }
  }
}

void WorkerPool::search_for_devices() {
  Search& search = devices_.search();
  const auto give_up = [&](std::string_view problem, bool is_fatal, CallList& handed_back) {
    options_.say({"looking for devices: ", problem});
    counters_.count_faults(1, {"GPU drivers"}, problem);
    search.fail(Reason::kFault, is_fatal, now());
    policy_.devices_changed(now(), handed_back);
  };
  std::list<DeviceState> found;
  const auto find = [&] {
    for (auto& device : search.finder()) found.emplace_back(std::move(device));
  };
  CallList answered;
  Lock lock(mutex_);
  if (watchdog_.watch(lock, options_.start_deadline, std::cref(give_up), std::cref(find), answered)) {
    if (found.empty()) --fork_spoilers_;
    devices_.add(found);
    device_count_ = devices_.size();
    policy_.devices_changed(now(), answered);
    start_what_is_wanted(answered);
  }
  wake(lock, answered);
}

void WorkerPool::open(DeviceState& device, unsigned generation) {
  std::shared_ptr<std::vector<std::unique_ptr<Stream>>> streams;
  const auto open_streams = [&] { streams = std::make_shared<decltype(streams)::element_type>(device.device->open()); };
  CallList answered;
  Lock lock(mutex_);
  if (!watch(lock, device, generation, options_.start_deadline, open_streams, answered)) {
    const auto close_streams = [&] { streams.reset(); };
    watch(lock, device, generation, options_.deadline, close_streams, answered);
    return wake(lock, answered);
  }
  const auto work_stream = [this, &device, generation, streams](std::size_t index) {
    work({device, generation, std::move((*streams)[index])});
  };
  // This thread works the first stream. A stream that gets no thread of its own stays idle.
  const std::size_t most = std::min(streams->size(), DeviceState::kMostStreams);
  std::size_t working = 1;
  while (working < most && start_thread([=] { work_stream(working); })) ++working;
  device.open(working, options_.max_gpu_load, now());
  options_.say({device.traits.name, ": opened"});
  counters_.note_phase(device.name(), DevicePhase::kOpen);
  wake(lock, answered);
  work_stream(0);
}

void WorkerPool::work(Worker worker) {
  DeviceState& device = worker.device;
  EventCount& work_arrived = work_arrived_[device.index];
  CallList answered;
  Lock lock(mutex_);
  while (device.generation == worker.generation && !devices_.is_stopped()) {
    const std::uint32_t seen = work_arrived.read();
    const bool must_free = now() >= worker.frees_memory_at;
    const auto assigned = must_free ? DeviceScheduler::Assigned() : assign(worker, answered);
    if (must_free) {
      free_spare_memory(lock, worker, answered);
    } else if (assigned.has_work) {
      if (scheduler_.has_queued_work()) notify_workers();
      carry_out(lock, worker, answered);
      if (worker.frees_memory_at == kForever) worker.frees_memory_at = now() + kSpareMemoryIsKeptFor;
    } else if (answered.empty() && device.generation == worker.generation) {
      work_arrived.wait(lock, seen, std::min(assigned.ask_again, worker.frees_memory_at));
      continue;
    }
    wake(lock, answered);
    worker.assignment.slices.clear();
    lock.lock();
  }
  work_arrived.notify_all();
  const auto close_stream = [&] { worker.stream.reset(); };
  watch(lock, device, worker.generation, options_.deadline, close_stream, answered);
  wake(lock, answered);
}

DeviceScheduler::Assigned WorkerPool::assign(Worker& worker, CallList& answered) {
  DeviceState& device = worker.device;
  if (has_dead_keys_.exchange(false)) {
    for (DeviceState& each : devices_) each.has_dead_keys = true;
  }
  try {
    const auto assigned = scheduler_.assign(device, worker.assignment, now(), answered);
    if (device.generation != worker.generation) {
      options_.say({device.traits.name, ": closed, since it is idle"});
      counters_.note_phase(device.name(), DevicePhase::kIdle);
    }
    return assigned;
  } catch (const std::bad_alloc&) {
    set_aside(device, false, answered);
    return {};
  }
}

void WorkerPool::carry_out(Lock& lock, Worker& worker, CallList& answered) {
  using Kind = Assignment::Kind;
  DeviceState& device = worker.device;
  Assignment& assignment = worker.assignment;
  const auto support = assignment.state ? device.support_for(*assignment.state) : DeviceState::Support();
  if (assignment.kind == Kind::kBatch) {
    const Outcome route = Outcome::route(device.traits.route);
    counters_.count_batch(assignment.state->operation(), route, assignment.size);
    counters_.count_wait(assignment.state->operation(), route, assignment.slices.front().arrival);
  }

  Seconds time = 0;
  BatchCost cost;
  const auto body = [&] {
    if (assignment.kind == Kind::kForgetKeys) return worker.stream->forget_dead_keys();
    const Workload& workload = assignment.state->workload;
    if (assignment.kind == Kind::kBatch) {
      const Stopwatch stopwatch(timing_for(support.lanes));
      list_items(assignment.slices, worker.items);
      worker.stream->run(workload, worker.items);
      time = stopwatch.read();
      return;
    }
    if (assignment.kind == Kind::kSelfTest) self_test(*worker.stream, workload, support.capacity);
    cost = options_.times_devices() ? measure(*worker.stream, workload, support.capacity, support.lanes)
                                    : measure_roughly(*worker.stream, workload, support.capacity);
    if (assignment.kind == Kind::kSelfTest) after_self_test_();
  };
  const Seconds allowed =
      time_allowed(device, assignment.kind == Kind::kBatch ? options_.deadline : options_.start_deadline);
  if (!watch(lock, device, worker.generation, allowed, body, answered)) return;
  if (device.generation != worker.generation) return;

  if (assignment.kind == Kind::kBatch)
    return scheduler_.finished_batch(device, assignment, worker.items, time, now(), answered);
  scheduler_.finished_chore(device, assignment, cost, now(), answered);
  if (assignment.kind == Kind::kSelfTest) {
    options_.say({device.traits.name, ": ready for ", assignment.state->workload.traits().name});
  }
}

void WorkerPool::free_spare_memory(Lock& lock, Worker& worker, CallList& answered) {
  bool holds_more = false;
  const auto free = [&] { holds_more = worker.stream->free_spare_memory(); };
  watch(lock, worker.device, worker.generation, time_allowed(worker.device, options_.deadline), free, answered);
  worker.frees_memory_at = holds_more ? now() + kSpareMemoryIsKeptFor : kForever;
}

void WorkerPool::set_aside(DeviceState& device, bool is_fatal, CallList& answered) {
  DeviceLifecycle::fail(device, is_fatal, now(), answered);
  if (is_fatal) ++lost_devices_;
  counters_.note_phase(device.name(), is_fatal ? DevicePhase::kLost : DevicePhase::kSetAside);
  policy_.devices_changed(now(), answered);
  work_arrived_[device.index].notify_all();
  notify_workers();
}

// What `await` does for a thread. A callback that has blocked a worker would block the watchdog too, and late in an
// exit its argument may be gone.
void WorkerPool::look_after_jobs(bool are_workers_held_up) {
  notify_workers();
  const bool may_call_back = !waker_.is_calling_back() && !watchdog_.is_stopping();
  paused_jobs_.wake_stranded(are_workers_held_up, may_call_back, waker_);
}

void WorkerPool::notify_workers() {
  for (std::size_t index = 0; index < device_count_; ++index) work_arrived_[index].notify_one();
}

// Leaves the lock released: waking makes system calls, and dropping a call may free a key, which comes back here.
void WorkerPool::wake(Lock& lock, CallList& answered) {
  lock.unlock();
  waker_.wake(answered);
}

}  // namespace convoy::engine
