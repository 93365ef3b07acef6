#include "test/core/engine/simulated_system.h"

#include <ucontext.h>

#include <algorithm>
#include <climits>
#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/sharded.h"
#include "core/base/threads.h"

namespace convoy {
namespace {

using engine::Futex;
using engine::Seconds;

constexpr Seconds kTimeSlice = 3e-3;
constexpr Seconds kWakingDelay = 1e-6;
constexpr std::size_t kStackBytes = 256 << 10;

struct Fibre;
using Timers = std::multimap<Seconds, Fibre*>;

struct Fibre {
  std::function<void()> body;
  std::shared_ptr<Futex> has_ended;
  unsigned ordinal;
  std::unique_ptr<char[]> stack{new char[kStackBytes]};
  ucontext_t context{};
  std::optional<Timers::iterator> timer;
  Seconds cpu_time = 0;
  std::optional<Seconds> slice_end;  // While it has a core.
};

struct Machine {
  Seconds now = 1;
  std::size_t cores = 1;
  std::size_t free_cores = 1;
  unsigned started = 0;
  std::size_t threads = 0;
  Seconds stop_at = 0;
  Fibre* running = nullptr;
  ucontext_t dispatcher{};
  Timers timers;
  std::deque<Fibre*> awaiting_core;
  std::map<const Futex*, std::deque<Fibre*>> sleepers;
} machine;

void resume_at(Fibre& fibre, Seconds time) {
  if (fibre.timer) machine.timers.erase(*fibre.timer);
  fibre.timer = machine.timers.emplace(time, &fibre);
}

void suspend() { swapcontext(&machine.running->context, &machine.dispatcher); }

void pass_time(Seconds duration) {
  const Seconds end = machine.now + duration;
  if (end < machine.stop_at && (machine.timers.empty() || end < machine.timers.begin()->first)) {
    machine.now = end;
    return;
  }
  resume_at(*machine.running, end);
  suspend();
}

void leave_core() {
  if (!std::exchange(machine.running->slice_end, std::nullopt)) return;
  if (machine.awaiting_core.empty()) {
    ++machine.free_cores;
    return;
  }
  resume_at(*machine.awaiting_core.front(), machine.now);
  machine.awaiting_core.pop_front();
}

void take_core() {
  Fibre& self = *machine.running;
  if (self.slice_end && machine.now >= *self.slice_end) leave_core();
  if (self.slice_end) return;
  if (machine.free_cores > 0) {
    --machine.free_cores;
  } else {
    machine.awaiting_core.push_back(&self);
    suspend();
  }
  self.slice_end = machine.now + kTimeSlice;
}

void run_fibre() {
  Fibre& self = *machine.running;
  std::exchange(self.body, nullptr)();
  leave_core();
  *self.has_ended = 1;
  engine::wake_sleepers(*self.has_ended, INT_MAX);
}

}  // namespace

namespace test::simulated {

void start(std::size_t cores) { machine = {.cores = cores, .free_cores = cores}; }

void run_for(Seconds duration) {
  machine.stop_at = machine.now + duration;
  while (!machine.timers.empty() && machine.timers.begin()->first < machine.stop_at) {
    std::tie(machine.now, machine.running) = *machine.timers.begin();
    machine.timers.erase(machine.timers.begin());
    machine.running->timer.reset();
    swapcontext(&machine.dispatcher, &machine.running->context);
    if (*machine.running->has_ended == 0) continue;
    delete machine.running;
    --machine.threads;
  }
  machine.now = machine.stop_at;
}

std::size_t thread_count() { return machine.threads; }

void compute_for(Seconds duration) {
  take_core();
  machine.running->cpu_time += duration;
  pass_time(duration);
}

void sleep_for(Seconds duration) {
  leave_core();
  pass_time(duration);
}

}  // namespace test::simulated

unsigned thread_ordinal() { return machine.running->ordinal; }

struct Thread::Handle {
  std::shared_ptr<Futex> has_ended = std::make_shared<Futex>(0);
};

Thread::Thread(std::function<void()> body) : handle_(std::make_unique<Handle>()) {
  auto* fibre = new Fibre{std::move(body), handle_->has_ended, machine.started++};
  getcontext(&fibre->context);
  fibre->context.uc_stack = {.ss_sp = fibre->stack.get(), .ss_size = kStackBytes};
  fibre->context.uc_link = &machine.dispatcher;
  makecontext(&fibre->context, run_fibre, 0);
  ++machine.threads;
  resume_at(*fibre, machine.now + kWakingDelay);
}

Thread::Thread(Thread&& other) noexcept = default;
Thread::~Thread() = default;

void Thread::join() {
  while (*handle_->has_ended == 0) engine::sleep_on(*handle_->has_ended, 0);
}

namespace engine {

Seconds now() { return machine.now; }
Seconds thread_cpu_time() { return machine.running->cpu_time; }
unsigned current_core() { return 0; }

void sleep_on(Futex& word, std::uint32_t expected, Seconds until) {
  Fibre* self = machine.running;
  const Seconds timer = until - machine.now < 0.1 ? test::simulated::kTimer : 0;  // A far one waits for a tick.
  if (word == expected && self->slice_end) test::simulated::compute_for(test::simulated::kContextSwitches / 2 + timer);
  if (word != expected) return;
  const bool needs_core = self->slice_end.has_value();
  leave_core();
  machine.sleepers[&word].push_back(self);
  if (until != kForever) resume_at(*self, std::max(until, machine.now) + kWakingDelay);
  suspend();
  if (const auto sleepers = machine.sleepers.find(&word); sleepers != machine.sleepers.end()) {
    std::erase(sleepers->second, self);
    if (sleepers->second.empty()) machine.sleepers.erase(sleepers);
  }
  if (needs_core) test::simulated::compute_for(test::simulated::kContextSwitches / 2);
}

void wake_sleepers(Futex& word, int most) {
  const auto found = machine.sleepers.find(&word);
  if (found == machine.sleepers.end()) return;
  for (auto& sleepers = found->second; most > 0 && !sleepers.empty(); --most, sleepers.pop_front()) {
    resume_at(*sleepers.front(), machine.now + kWakingDelay);
  }
}

}  // namespace engine
}  // namespace convoy
