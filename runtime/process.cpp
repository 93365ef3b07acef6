#include "runtime/process.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "runtime/backends.h"
#include "runtime/fail_safe.h"
#include "runtime/key_tables.h"
#include "runtime/live/recorder.h"
#include "runtime/stats.h"

namespace convoy::runtime {
namespace {

// An engine, and the fork that it belongs to. No lock guards these, since a fork may come while one is held.
struct ProcessEngine {
  batch::Engine engine;
  const ProcessEngine* parent;
  bool has_lost_gpus;
  unsigned generation = batch::process_generation();
};

std::atomic<const Settings*> process_settings{nullptr};
std::atomic<ProcessEngine*> latest{nullptr};

bool is_current(const ProcessEngine* process) { return process && process->generation == batch::process_generation(); }

void stop_engine() {
  if (ProcessEngine* process = latest; is_current(process)) process->engine.stop();
}

void report_at_exit() {
  try {
    write_stats(process_settings.load()->stats, engine().counters());
  } catch (const std::exception&) {
    // Out of memory, with nobody left to tell.
  }
}

// Workers must leave a driver before its exit handlers tear it down, and a driver may register more of those at any
// time. Only the exiting thread's own destructors are sure to run before them all.
void stop_first_at_exit() {
  struct Stopper {
    ~Stopper() { stop_engine(); }
  };
  if (gettid() != getpid()) return;
  thread_local const Stopper stopper;
}

// For an exit from another thread: ahead of the handlers that the driver registered as it loaded.
void stop_before_driver_at_exit(batch::Finder& finder) {
  finder.find = [find = std::move(finder.find)] {
    auto devices = find();
    std::atexit(stop_engine);
    return devices;
  };
}

ProcessEngine* succeed(const ProcessEngine* parent) {
  if (!process_settings) configure(settings_without_provider());
  const Settings& settings = *process_settings.load();
  const bool has_lost_gpus = parent && (parent->has_lost_gpus || parent->engine.has_spoiled_forks());
  batch::Backends backends{finders_for(settings), vector_codes_for(settings), workloads::kVector};
  if (settings.backend == backend_of(workloads::kVector)) backends.without_device = batch::Reason::kUnsupported;
  if (has_lost_gpus) {
    std::erase_if(backends.finders, [](const batch::Finder& finder) { return !finder.survives_fork; });
    backends.without_device = batch::Reason::kForked;
  }
  for (batch::Finder& finder : backends.finders) stop_before_driver_at_exit(finder);
  stop_first_at_exit();
  return new ProcessEngine{{settings.engine, backends}, parent, has_lost_gpus};
}

}  // namespace

void configure(Settings settings) {
  if (process_settings) return;
  settings.engine.monitors = live::start_recording(settings.live_stats);
  auto first = std::make_unique<const Settings>(std::move(settings));
  const Settings* none = nullptr;
  if (!process_settings.compare_exchange_strong(none, first.get())) return;
  open_stats(first->stats);
  if (!first.release()->stats.empty()) std::atexit(report_at_exit);
  std::atexit(stop_engine);
  stop_first_at_exit();
  configure_key_tables(*process_settings.load());
}

batch::Engine& engine() {
  ProcessEngine* process = latest.load(std::memory_order_acquire);
  if (is_current(process)) return process->engine;
  std::unique_ptr<ProcessEngine> fresh(succeed(process));
  return latest.compare_exchange_strong(process, fresh.get()) ? fresh.release()->engine : process->engine;
}

const std::vector<std::string>& counter_names() {
  static const auto* const names = [] {
    auto* list = new std::vector<std::string>;
    const auto blank = std::make_unique<batch::Counters>(Settings().engine);
    for (auto& counter : blank->read()) list->push_back(std::move(counter.name));
    return list;
  }();
  return *names;
}

void forget_dead_keys() noexcept {
  if (ProcessEngine* process = latest; is_current(process)) process->engine.forget_dead_keys();
}

}  // namespace convoy::runtime
