#include "core/engine/router.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/cores.h"

namespace convoy::engine {
namespace {

using Health = WorkloadState::Vector::Health;
using Stage = DeviceState::Support::Stage;

// What pausing and waking one caller costs the cores. A blocked thread costs two context switches. A job costs none,
// and with the shared descriptor no system call either.
constexpr Seconds kThreadHandOff = 6e-6;
constexpr Seconds kJobHandOff = 2.5e-6;
constexpr Seconds kSharedJobHandOff = 0.7e-6;

// The CPU works beside the devices only if it would take this much of the work. Otherwise its time is better left to
// the application.
constexpr double kWorthHelping = 0.1;

constexpr Seconds kReviewInterval = 0.005;
constexpr std::uint64_t kFewArrivals = 16;

// Demand fades over this time. It is lasting after 0.3 s of a busy core, or once a quarter of a core has long been
// busy.
constexpr Seconds kDemandFadesIn = 1;
constexpr Seconds kLastingDemand = 0.25;

// A device's cost is measured again, if there is demand, when no batch has confirmed it for this long. That of a closed
// device is trusted for much longer, since finding out means starting its driver.
constexpr Seconds kDeviceCostIsFreshFor = 0.4;
constexpr Seconds kClosedDeviceCostIsFreshFor = 600;

// A piece of an array that is no larger than this stays in the cache between its packing and its batch.
constexpr std::size_t kPieceBytes = 1 << 20;

double real(std::size_t count) { return static_cast<double>(count); }

Seconds time_on_cpu(const CpuRoute& route, const Load& load) {
  return route.per_request * std::max(1.0, real(load.requests) / real(load.cores));
}

// Requests leave in several batches, so the shorter of the device's time and the callers' mostly overlaps the longer.
Seconds time_offloaded(const DeviceEstimate& device, const Load& load) {
  const Seconds on_device =
      std::max(device.wait + device.work_for(1), device.work_for(load.requests) / device.load_limit);
  const Seconds handing_off = load.hand_off * real(load.requests) / real(load.cores);
  return std::max(on_device, handing_off) + std::min(on_device, handing_off) / 2;
}

// Trying again a CPU route that has lost takes at most a thousandth of the time.
Seconds next_trial(Seconds cost, Seconds now) { return now + std::max(0.25, 1000 * cost); }

// What a good GPU would cost, for deciding whether to start one that has not been timed.
DeviceEstimate typical_gpu(const WorkloadState& state) {
  const Seconds on_cpu = state.workload.traits().cpu_seconds;
  return {.cost = {50e-6 + 2 * on_cpu, state.packing_cost.get() / 4 + on_cpu / 1000}, .capacity = state.queue.limit()};
}

// How many of the queued requests a device should take: as many as it finishes before any other could finish them all,
// so that a slow device helps a fast one and never holds it up. May be 0.
std::size_t fair_share(const DeviceEstimate& device, std::span<const DeviceEstimate> devices, std::size_t queued) {
  Seconds soonest_other = kForever;
  for (const DeviceEstimate& other : devices) {
    if (&other != &device) soonest_other = std::min(soonest_other, other.wait + other.work_for(queued));
  }
  std::size_t share = std::min(queued, device.capacity);
  while (share > 0 && device.wait + device.work_for(share) > soonest_other) share /= 2;
  return share;
}

void begin(DeviceState& device, Assignment& assignment, Assignment::Kind kind, WorkloadState* state, Seconds now,
           Seconds expected) {
  device.assignments.push_back(&assignment);
  assignment.kind = kind;
  assignment.state = state;
  assignment.started = now;
  assignment.expected_end = now + expected;
}

}  // namespace

Router::Router(const Options& options, const Backends& backends, Service* service)
    : options_(options),
      vector_codes_(backends.vector_codes),
      service_(service),
      cores_(options.cores),
      devices_(backends) {
  estimates_.reserve(DeviceList::kMostDevices);
}

WorkloadState& Router::add_workload(const Workload& workload) {
  const VectorCode* code = first_code_for(vector_codes_, workload);
  return workloads_.emplace_back(workload, code, Shape::of(code, workload));
}

// ---- Loads ----

// Asked for as late as possible, since a lone caller's sandbox may forbid the system calls.
std::size_t Router::cores() const {
  if (cores_.load(kRelaxed) == 0) cores_.store(available_cores(), kRelaxed);
  return cores_.load(kRelaxed);
}

bool Router::is_worth_routing(const Workload& workload) const {
  return !options_.is_measuring() || workload.traits().cpu_seconds > kJobHandOff;
}

Load Router::load_of_calls(const WorkloadState& state) const {
  const std::size_t callers = std::max<std::size_t>(state.concurrency.peak(), 1);
  const std::size_t threads = std::min(state.concurrency.threads(), callers);
  if (threads == ConcurrencyEstimate::kMostThreads) return {callers, cores(), kThreadHandOff};
  const Seconds job_hand_off = options_.share_descriptor ? kSharedJobHandOff : kJobHandOff;
  return {callers, threads == 1 ? 1 : std::min(threads, cores()), callers > threads ? job_hand_off : kThreadHandOff};
}

Load Router::load_of_array(const WorkloadState& state, std::size_t items) const {
  return {items, team_size(state, items, true), state.packing_cost.get()};
}

std::size_t Router::team_size(const WorkloadState& state, std::size_t items, bool cpu_helps) const {
  if (service_ && !cpu_helps) return 1;
  const Seconds computing = best_cpu_route(state, {items, 1, 0}).per_request;
  const Seconds work = real(items) * (cpu_helps ? computing : state.packing_cost.get());
  const std::size_t slices = std::min(static_cast<std::size_t>(work / kCpuSlice), items);
  return slices < 2 ? 1 : std::min(slices, cores());
}

// ---- The default provider or the vector code ----

// A self-test costs about as much as a few requests, so a program that makes only a few is spared it.
bool Router::may_use_vector_code(const WorkloadState& state) const {
  const Health health = state.vector.health.load(kRelaxed);
  if (!state.vector.code || health == Health::kBroken) return false;
  if (health == Health::kSound || !options_.is_measuring()) return true;
  return health == Health::kUntested &&
         (state.vector.shape.lanes == 1 || state.arrivals.load(kRelaxed) >= kFewArrivals);
}

// Each core gathers a batch of its own, since a larger one would leave other cores idle.
CpuRoute Router::best_cpu_route(const WorkloadState& state, const Load& load) const {
  CpuRoute best{0, state.default_cost.get()};
  if (!may_use_vector_code(state)) return best;
  const Shape& shape = state.vector.shape;
  std::size_t batch = std::clamp<std::size_t>(load.requests / load.cores, 1, shape.full);
  if (batch > shape.lanes) batch -= batch % shape.lanes;
  const auto in_batches_of = [&](std::size_t size) {
    return CpuRoute{size, state.vector.cost.time_of(size) / real(size) + (size > 1 ? load.hand_off : 0)};
  };
  if (!options_.is_measuring()) {
    if (shape.lanes == 1) return in_batches_of(1);
    return load.requests >= *options_.crossover ? in_batches_of(std::max(batch, *options_.crossover)) : best;
  }
  if (shape.lanes == 1 && in_batches_of(1).per_request < best.per_request) best = in_batches_of(1);
  return batch > 1 && in_batches_of(batch).per_request * kMargin < best.per_request ? in_batches_of(batch) : best;
}

// The route that has lost gets another try now and then, or one bad measurement would stand for ever.
CpuRoute Router::choose_cpu_route(WorkloadState& state, const Load& load, Seconds now) const {
  const CpuRoute best = best_cpu_route(state, load);
  if (!options_.is_measuring()) return best;
  const Seconds by_default = state.default_cost.get();
  if (best.vector_batch == 0) {
    if (now >= state.vector.stale_at.load(kRelaxed)) {
      state.vector.stale_at.store(kForever, kRelaxed);
      state.vector.cost.start_again(by_default / state.vector.shape.speed_up);
    }
  } else if (state.vector.shape.lanes > 1 && now >= state.default_stale_at.load(kRelaxed)) {
    state.default_stale_at.store(next_trial(by_default, now), kRelaxed);
    return {0, by_default};
  }
  return best;
}

bool Router::is_worth_a_vector_batch(const WorkloadState& state, std::size_t size) const {
  if (!options_.is_measuring()) return size >= *options_.crossover || state.vector.shape.lanes == 1;
  return state.vector.cost.time_of(size) < real(size) * state.default_cost.get();
}

void Router::learn_default_cost(WorkloadState& state, Seconds per_request, Seconds now) {
  state.default_cost.learn(per_request);
  state.default_stale_at.store(next_trial(per_request, now), kRelaxed);
}

void Router::learn_vector_cost(WorkloadState& state, std::size_t size, Seconds time, Seconds now) {
  state.vector.cost.learn(size, time);
  state.vector.stale_at.store(next_trial(4 * state.vector.cost.time_of(1), now), kRelaxed);
}

// ---- The cores or the devices ----

// The load has only what other workloads leave of the cores. A device that computes on the cores has to beat them all.
bool Router::is_sooner(const DeviceEstimate& device, const WorkloadState& state, const Load& load,
                       double margin) const {
  const Load on_cpu{load.requests, device.shares_cores ? cores() : load.cores, load.hand_off};
  const double left = device.shares_cores ? 1 : std::max(1 - state.taken_cores / real(load.cores), 0.2);
  return time_offloaded(device, load) * margin < time_on_cpu(best_cpu_route(state, load), on_cpu) / left;
}

bool Router::would_pay(const DeviceEstimate& device, const WorkloadState& state, const Load& load) const {
  if (!options_.is_measuring()) return load.requests >= *options_.crossover;
  return is_sooner(device, state, load, kMargin);
}

// The part of the load that the cores can compute in the time that feeding the devices leaves them.
double Router::cpu_share(std::span<const DeviceEstimate> devices, const WorkloadState& state, const Load& load) const {
  if (!options_.is_measuring() || std::ranges::any_of(devices, &DeviceEstimate::shares_cores)) return 0;
  double device_rate = 0;
  for (const DeviceEstimate& device : devices) {
    device_rate += real(load.requests) * device.load_limit / device.work_for(load.requests);
  }
  const double spare_cores = std::max(real(load.cores) - state.taken_cores - device_rate * load.hand_off, 0.0);
  const double cpu_rate = spare_cores / best_cpu_route(state, load).per_request;
  const double share = cpu_rate / (cpu_rate + device_rate);
  return share < kWorthHelping ? 0 : share;
}

void Router::survey_cores(Seconds now) {
  const Seconds passed = now - surveyed_at_;
  if (passed < ConcurrencyEstimate::kWindow / 2) return;
  surveyed_at_ = now;
  for (WorkloadState& state : workloads_) {
    const Load load = load_of_calls(state);
    const Seconds each = state.uses_devices ? load.hand_off : best_cpu_route(state, load).per_request;
    const std::uint64_t arrivals = state.arrivals.load(kRelaxed);
    state.busy_cores = real(arrivals - std::exchange(state.arrivals_at_survey, arrivals)) * each / passed;
  }
  for (WorkloadState& state : workloads_) {
    state.taken_cores = 0;
    for (const WorkloadState& other : workloads_) {
      if (&other != &state && other.concurrency.shares_threads_with(state.concurrency))
        state.taken_cores += other.busy_cores;
    }
  }
}

std::span<const DeviceEstimate> Router::estimates(const WorkloadState& state, Seconds now) {
  estimates_.clear();
  if (service_ && !state.client.offer.refusal) estimates_.push_back(state.client.offer.device);
  for (DeviceState& device : devices_) {
    if (is_stopped_ || !device.serves(state)) continue;
    estimates_.push_back(device.estimate_for(state, options_.max_gpu_load, now));
  }
  return estimates_;
}

// ---- Single calls ----

// A program that makes only a few calls is spared a session with the service, and the sending of its keys.
bool Router::is_review_due(const WorkloadState& state, Seconds now) const {
  if (service_) {
    return now >= state.next_review.load(std::memory_order_acquire) &&
           (options_.offloads_every_call() || state.arrivals.load(kRelaxed) >= kFewArrivals);
  }
  const std::size_t peak = std::max<std::size_t>(state.concurrency.peak(), 1);
  if (peak < options_.crossover.value_or(2)) return false;
  const std::size_t reviewed = state.reviewed_peak.load(kRelaxed);
  return now >= state.next_review.load(std::memory_order_acquire) || 4 * peak > 5 * reviewed || 5 * peak < 4 * reviewed;
}

Router::Destination Router::destination_of_call(const WorkloadState& state, std::uint64_t number) const {
  const std::size_t peak = std::max<std::size_t>(state.concurrency.peak(), 1);
  const bool are_too_few = !service_ && peak < options_.crossover.value_or(2);
  if (are_too_few || !state.uses_devices.load(kRelaxed)) return Destination::kCpu;
  // A client's lone caller would otherwise never time its own route again.
  if (service_ && peak == 1 && options_.is_measuring() && number % 128 == 0) return Destination::kCpuBesideDevices;
  // The CPU's calls are spread evenly among the rest.
  const double share = state.cpu_share.load(kRelaxed);
  const auto taken_before = [&](std::uint64_t count) { return static_cast<std::uint64_t>(share * real(count)); };
  return taken_before(number + 1) > taken_before(number) ? Destination::kCpuBesideDevices : Destination::kDevices;
}

Router::Probe Router::probe_for_job(WorkloadState& state, Seconds now) const {
  const bool is_under_way = now < state.probe_ends_by.load(kRelaxed);
  Seconds due = state.next_probe.load(kRelaxed);
  // Jobs that gather for the vector code pause anyway.
  if ((!is_under_way && now < due) || best_cpu_route(state, load_of_calls(state)).vector_batch > 1) return Probe::kNone;
  if (is_under_way) return Probe::kJoin;
  // Probes take under 1% of the jobs' time.
  const Seconds interval = std::clamp(200 * kJobHandOff * real(state.concurrency.peak()), 0.002, 0.5);
  if (!state.next_probe.compare_exchange_strong(due, now + interval, kRelaxed)) return Probe::kNone;

  const Reason refusal = state.refusal.load(kRelaxed);
  const bool has_no_device = options_.offloads_every_call() || refusal == Reason::kNoDevice ||
                             refusal == Reason::kUnsupported || refusal == Reason::kForked;
  const bool has_no_batches = !state.vector.code || state.vector.health.load(kRelaxed) == Health::kBroken ||
                              (state.vector.shape.lanes == 1 && !options_.share_descriptor);
  if (has_no_device && has_no_batches) return Probe::kNone;
  state.probe_ends_by.store(now + ConcurrencyEstimate::kWindow, kRelaxed);  // The job may never be resumed.
  return Probe::kStart;
}

std::size_t Router::expected_callers(const WorkloadState& state, Seconds now) const {
  const ConcurrencyEstimate& concurrency = state.concurrency;
  if (now < concurrency.grew_at() + options_.max_wait) return std::numeric_limits<std::size_t>::max();
  const std::size_t callers =
      std::max({concurrency.peak(), concurrency.in_flight(), state.served.callers_on_busy_host.load(kRelaxed)});
  return callers - std::min(callers, state.on_cpu.load(kRelaxed));
}

void Router::review(WorkloadState& state, const Load& load, Seconds now, CallList& answered) {
  survey_cores(now);
  if (service_) return consult_service(state, load, now);
  count_demand(state, load, now);
  want_devices(state, load, now);
  publish(state, now, answered);
  state.next_review = now + kReviewInterval;
}

// Tells callers, who take no lock, where their calls go.
void Router::publish(WorkloadState& state, Seconds now, CallList& answered) {
  const auto devices = estimates(state, now);
  const Load load = load_of_calls(state);
  if (devices.empty()) {
    const Reason reason = is_stopped_ ? Reason::kNoDevice : devices_.why_unserved(state);
    const bool callers_wait = reason == Reason::kStarting && options_.offloads_every_call() && state.wants_device;
    if (callers_wait) {
      state.queue.open(1);
    } else {
      state.queue.close(reason, answered);
    }
    state.refusal = reason;
    state.uses_devices = callers_wait;
  } else {
    state.queue.open(std::ranges::min(devices, {}, &DeviceEstimate::capacity).capacity);
    const auto pays = [&](const DeviceEstimate& device) { return would_pay(device, state, load); };
    const auto would_pay_if_free = [&](DeviceEstimate device) {
      device.wait = 0;
      return pays(device);
    };
    const bool uses_devices = !options_.is_measuring() || std::ranges::any_of(devices, pays);
    const bool is_overloaded = !uses_devices && std::ranges::any_of(devices, would_pay_if_free);
    if (is_overloaded && state.queue.contents().array_pieces == 0) state.queue.hand_back(Reason::kOverloaded, answered);
    state.refusal = is_overloaded ? Reason::kOverloaded : Reason::kBelowCrossover;
    state.cpu_share = cpu_share(devices, state, load);
    state.uses_devices = uses_devices;
  }
  if (options_.is_service) publish_device_time(state);
  state.reviewed_peak = load.requests;
}

// ---- Arrays ----

bool Router::is_too_short_for_devices(const WorkloadState& state, std::size_t items) const {
  if (!options_.is_measuring()) return items < *options_.crossover;
  return items < 2 || state.default_cost.get() * real(items) < kCpuSlice / 2;
}

Router::PieceRoute Router::route_piece(WorkloadState& state, std::size_t remaining, std::size_t unsent, Seconds now) {
  const auto devices = estimates(state, now);
  const bool is_service_away = service_ && (state.refusal == Reason::kNoDevice || state.refusal == Reason::kFault);
  if (devices.empty() && (!state.uses_devices || is_service_away)) return {.reason = state.refusal};
  const WorkloadQueue::Contents queued = state.queue.contents();
  const std::size_t limit = state.queue.limit();
  const std::size_t room = service_ ? service_->most_requests(state.workload)
                                    : std::min(limit - queued.requests, std::max<std::size_t>(limit / 4, 1));
  const std::size_t usual = std::max<std::size_t>(kPieceBytes / state.workload.traits().item_bytes, 1);
  const std::size_t even = (remaining - 1) / ((remaining - 1) / usual + 1) + 1;  // Leaves no short piece at the end.
  if (!options_.is_measuring()) {
    if (remaining < *options_.crossover) return {};
    return {std::min(std::max(even, *options_.crossover), room), false, Reason::kOverloaded};
  }

  const Load load = load_of_array(state, remaining);
  const CpuRoute cpu = best_cpu_route(state, load);
  if (2 * load.hand_off > cpu.per_request) return {};
  // Of all the ways to divide what remains between one device and the cores, take the one that ends soonest.
  PieceRoute route;
  Seconds soonest = time_on_cpu(cpu, load);
  for (DeviceEstimate device : devices) {
    if (device.shares_cores && !would_pay(device, state, load)) continue;
    device.cost.fixed += std::exchange(device.wait, 0) + device.cost.per_request * real(queued.requests + unsent);
    const std::size_t most = std::min({even, room, device.capacity});
    for (std::size_t piece = most; piece > most / 32; piece /= 2) {
      const Seconds ends = std::max(time_offloaded(device, {piece, 1, load.hand_off}),
                                    time_on_cpu(cpu, {remaining - piece, load.cores, 0}));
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

// ---- A device's life ----

// Work counts as demand only as fast as time passes, so that a short burst on many cores starts no driver.
void Router::count_demand(WorkloadState& state, const Load& load, Seconds now) {
  const CpuRoute route = best_cpu_route(state, load);
  const std::uint64_t arrivals = state.arrivals.load(kRelaxed);
  const Seconds work = state.uncounted_work + real(arrivals - state.arrivals_counted) * route.per_request;
  const Seconds counted = std::min({work, now - state.demand_counted_at, ConcurrencyEstimate::kWindow});
  state.uncounted_work = std::min(work - counted, time_on_cpu(route, load));
  state.arrivals_counted = arrivals;
  state.demand_counted_at = now;

  const bool would_gain = would_pay(typical_gpu(state), state, load);
  demand_ = demand_ * std::exp((demand_at_ - now) / kDemandFadesIn) + (would_gain ? counted : 0);
  demand_at_ = now;
  // Once a driver is running, another workload costs only a self-test.
  const bool has_driver = std::ranges::count(devices_, DeviceState::Phase::kOpen, &DeviceState::phase) > 0;
  const bool is_lasting = !options_.is_measuring() || demand_ >= kLastingDemand / (has_driver ? 10 : 1);
  state.wants_device = !is_stopped_ && would_gain && is_lasting;
}

void Router::want_devices(WorkloadState& state, const Load& load, Seconds now) {
  if (!state.wants_device) return;
  devices_.want_searches(now);
  for (DeviceState& device : devices_) {
    DeviceState::Support& support = device.support_for(state);
    if (support.stage == Stage::kReady) {
      support.needs_timing |= options_.times_devices() && now >= support.stale_at;
    } else if (now >= support.costed_at + kClosedDeviceCostIsFreshFor || device.is_suspect ||
               would_pay(device.estimate_for(state, options_.max_gpu_load, now), state, load)) {
      DeviceList::want(device, state, now);
    }
  }
}

void Router::opened(DeviceState& device, std::size_t streams, Seconds now) const {
  device.phase = DeviceState::Phase::kOpen;
  device.streams = streams;
  device.most_batches = options_.max_gpu_load < 1 ? 1 : streams;
  device.used_at = now;
}

// Callers who wait for a search make no review, so a device that it has just found is asked for here.
void Router::devices_changed(Seconds now, CallList& answered) {
  for (WorkloadState& state : workloads_) {
    for (DeviceState& device : devices_) {
      if (state.wants_device && device.was_never_closed()) DeviceList::want(device, state, now);
    }
    if (state.demand_counted_at > 0 && !service_) publish(state, now, answered);
  }
}

void Router::stop(Seconds now, CallList& answered) {
  is_stopped_ = true;
  for (WorkloadState& state : workloads_) state.wants_device = false;
  devices_changed(now, answered);
}

// ---- Batches ----

Router::Assigned Router::assign(DeviceState& device, Assignment& assignment, Seconds now, CallList& answered) {
  assignment.size = 0;
  if (!device.can_take_more()) return {};
  if (assign_chore(device, assignment, now)) return {.has_work = true};

  Seconds ask_again = now < device.rest_until ? device.rest_until : kForever;
  Seconds oldest = kForever;
  WorkloadState* chosen = nullptr;
  for (WorkloadState& state : workloads_) {
    if (!device.serves(state)) continue;
    const Verdict verdict = judge_queue(device, state, now);
    ask_again = std::min(ask_again, verdict.ask_again);
    if (verdict.hand_back) {
      state.queue.hand_back(*verdict.hand_back, answered);
      if (verdict.hand_back == Reason::kBelowCrossover) state.concurrency.expect_fewer();
      publish(state, now, answered);
    } else if (verdict.take > 0 && state.queue.contents().oldest_arrival < oldest) {
      oldest = state.queue.contents().oldest_arrival;
      chosen = &state;
      assignment.size = verdict.take;
    }
  }
  if (chosen) {
    chosen->queue.take(assignment.size, assignment.slices);
    const Seconds expected = device.support_for(*chosen).cost.time_of(assignment.size);
    begin(device, assignment, Assignment::Kind::kBatch, chosen, now, expected);
    return {.has_work = true};
  }
  if (ask_again != kForever || !device.assignments.empty()) return {.ask_again = ask_again};
  if (now < device.used_at + options_.idle_limit) return {.ask_again = device.used_at + options_.idle_limit};
  device.close(DeviceState::Phase::kClosed);
  for (WorkloadState& state : workloads_) {
    state.wants_device = false;
    state.next_review = 0;
  }
  devices_changed(now, answered);
  return {};
}

// One chore at a time, so that the other streams stay free for batches.
bool Router::assign_chore(DeviceState& device, Assignment& assignment, Seconds now) {
  constexpr Seconds kSelfTestGuess = 1;  // With its compiling.
  const auto is_chore = [](const Assignment* other) { return other->kind != Assignment::Kind::kBatch; };
  if (now < device.rest_until || std::ranges::any_of(device.assignments, is_chore)) return false;
  if (std::exchange(device.has_dead_keys, false)) {
    begin(device, assignment, Assignment::Kind::kForgetKeys, nullptr, now, 0);
    return true;
  }
  for (WorkloadState& state : workloads_) {
    const DeviceState::Support& support = device.support_for(state);
    if (support.stage == Stage::kWanted) {
      begin(device, assignment, Assignment::Kind::kSelfTest, &state, now, kSelfTestGuess);
      return true;
    }
    if (support.stage == Stage::kReady && support.needs_timing) {
      begin(device, assignment, Assignment::Kind::kTiming, &state, now, 4 * support.cost.time_of(1));
      return true;
    }
  }
  return false;
}

// Waiting for longer than half a batch's latency loses more than a larger batch gains. But where a service's batch
// takes its time from busy cores, only a full one gains anything.
Seconds Router::time_to_gather(const DeviceEstimate& device, const WorkloadState& state) const {
  if (options_.is_measuring()) return std::min(options_.max_wait, device.cost.fixed / 2);
  if (!device.shares_cores || !state.served.host.is_busy()) return options_.max_wait;
  return std::max(options_.max_wait,
                  state.served.host.time_to_gather(std::min(device.capacity, state.served.host.callers)));
}

Router::Verdict Router::judge_queue(DeviceState& device, const WorkloadState& state, Seconds now) {
  constexpr Seconds kShortestPoll = 50e-6;
  const WorkloadQueue::Contents queued = state.queue.contents();
  if (queued.requests == 0 || is_stopped_) return {};
  const auto devices = estimates(state, now);
  const auto serves = [&](DeviceState& other) { return other.serves(state); };
  const DeviceEstimate& own =
      devices[std::count_if(devices_.begin(), std::next(devices_.begin(), device.index), serves)];

  const Seconds deadline = queued.oldest_arrival + options_.max_wait;
  const Verdict look_again{.ask_again = now < deadline ? deadline : now + std::max(options_.max_wait, kShortestPoll)};
  if (const auto reason = why_not_launch(devices, state, queued)) {
    // Callers who were handed back return one by one as they finish. Without patience they would never again gather
    // into a batch of a fixed size.
    const bool are_more_coming = !options_.is_measuring() && state.concurrency.in_flight() >= *options_.crossover &&
                                 state.concurrency.in_flight() > queued.waiting_callers;
    const Seconds patience = are_more_coming ? 2 * real(*options_.crossover) * state.default_cost.get() : 0;
    return now < deadline + patience ? look_again : Verdict{.hand_back = reason};
  }
  if (now < device.rest_until) return look_again;

  if (queued.array_pieces == 0 && queued.requests < own.capacity) {
    const Seconds gathered_by = queued.oldest_arrival + time_to_gather(own, state);
    if (now < gathered_by && queued.waiting_callers < expected_callers(state, now)) return {.ask_again = gathered_by};
    // A device whose units are all busy gains nothing from a small batch now, so the batch grows until they are not.
    const Seconds until_needed = own.wait - own.cost.fixed;
    if (until_needed > 0) return {.ask_again = now + std::max(until_needed, kShortestPoll)};
  }
  const std::size_t share = fair_share(own, devices, queued.requests);
  const std::size_t least = queued.array_pieces > 0 ? 1 : std::min(options_.crossover.value_or(1), own.capacity);
  return share >= least ? Verdict{.take = share} : look_again;
}

// The calls in flight now, and not the recent peak, show whether the load that chose the devices is still there. Their
// hand-off has been paid.
std::optional<Reason> Router::why_not_launch(std::span<const DeviceEstimate> devices, const WorkloadState& state,
                                             const WorkloadQueue::Contents& queued) const {
  if (std::ranges::min(devices, {}, &DeviceEstimate::wait).wait > options_.deadline) return Reason::kOverloaded;
  if (queued.array_pieces > 0) return std::nullopt;
  if (!options_.is_measuring()) {
    return queued.requests >= *options_.crossover ? std::nullopt : std::optional(Reason::kBelowCrossover);
  }
  const Load load{std::max(state.concurrency.in_flight(), queued.requests), load_of_calls(state).cores, 0};
  Reason reason = Reason::kBelowCrossover;
  for (DeviceEstimate device : devices) {
    if (is_sooner(device, state, load, 1)) return std::nullopt;
    device.wait = 0;
    if (is_sooner(device, state, load, 1)) reason = Reason::kOverloaded;
  }
  return reason;
}

bool Router::has_queued_work() const {
  return std::ranges::any_of(workloads_,
                             [](const WorkloadState& state) { return state.queue.contents().requests > 0; });
}

void Router::finished_batch(DeviceState& device, Assignment& batch, std::span<const Item> items, Seconds time,
                            Seconds now, CallList& answered) {
  batch.state->queue.release(batch.slices);
  for (Slice& slice : batch.slices) {
    slice.answer(Outcome::route(device.traits.route), items.first(slice.count), answered);
    items = items.subspan(slice.count);
  }
  DeviceState::Support& support = device.support_for(*batch.state);
  support.cost.learn(support.padded(batch.size), time);
  support.costed_at = device.used_at = now;
  support.stale_at = now + kDeviceCostIsFreshFor;
  finish(device, batch, now);
}

void Router::finished_chore(DeviceState& device, Assignment& chore, const BatchCost& measured, Seconds now,
                            CallList& answered) {
  finish(device, chore, now);
  if (chore.kind == Assignment::Kind::kForgetKeys) return;
  DeviceState::Support& support = device.support_for(*chore.state);
  // Timing takes at most 1% of the cores, or a tenth of a GPU.
  const Seconds spent = chore.kind == Assignment::Kind::kTiming ? now - chore.started : 4 * measured.time_of(1);
  const Seconds fresh_for = std::max(kDeviceCostIsFreshFor, spent * (device.traits.shares_cores ? 100 : 10));
  support = {support.capacity, support.lanes, Stage::kReady, measured, now, now + fresh_for};
  if (chore.kind == Assignment::Kind::kSelfTest) device.used_at = now;
  device.is_suspect = false;
  publish(*chore.state, now, answered);
}

// A self-test is mostly compiling, which keeps no GPU busy. Time far beyond what was expected is taken for a stop of
// this process, not for the GPU's work.
void Router::finish(DeviceState& device, Assignment& assignment, Seconds now) const {
  std::erase(device.assignments, &assignment);
  if (options_.max_gpu_load == 1 || assignment.kind == Assignment::Kind::kSelfTest) return;
  const Seconds busy = std::min(now - assignment.started, 4 * (assignment.expected_end - assignment.started));
  device.rest_until = now + busy * (1 / options_.max_gpu_load - 1);
}

}  // namespace convoy::engine
