#include "provider/runtime/process.h"

#include <openssl/crypto.h>

#include <atomic>
#include <cstdlib>

#include "core/base/cancellation.h"
#include "core/base/cores.h"
#include "core/base/fork.h"
#include "core/base/lasting.h"
#include "core/engine/secret_keys.h"
#include "provider/runtime/backends.h"
#include "provider/runtime/exit.h"
#include "provider/runtime/fail_safe.h"
#include "provider/runtime/key_tables.h"
#include "provider/runtime/live/recorder.h"
#include "provider/runtime/service.h"
#include "provider/runtime/stats.h"

namespace convoy::runtime {
namespace {

// An engine, and the fork that it belongs to. No lock guards these, since a fork may come while one is held.
struct ProcessEngine {
  engine::Engine engine;
  const ProcessEngine* parent;
  bool has_lost_gpus;
  unsigned generation = process_generation();
};

std::atomic<const Settings*> process_settings{nullptr};
std::atomic<ProcessEngine*> latest{nullptr};

bool is_current(const ProcessEngine* process) { return process && process->generation == process_generation(); }

void report_at_exit() {
  const CancellationDeferred deferred;
  try {
    write_stats(process_settings.load()->stats, engine().counters());
  } catch (const std::exception&) {
    // Out of memory, with nobody left to tell.
  }
}

ProcessEngine* succeed(const ProcessEngine* parent) {
  const CancellationDeferred deferred;
  if (!process_settings) configure_without_provider();
  const Settings& settings = *process_settings.load();
  const bool has_lost_gpus = parent && (parent->has_lost_gpus || parent->engine.has_spoiled_forks());
  engine::Backends backends{finder_for(settings), vector_codes_for(settings), kVector};
  if (settings.backend == backend_of(kVector)) backends.without_device = engine::Reason::kUnsupported;
  if (has_lost_gpus) {
    backends.finder = nullptr;
    backends.without_device = engine::Reason::kForked;
  }
  if (is_client(settings)) {
    use_service(backends, settings);
  } else {
    if (settings.engine.is_service) become_service(backends, settings);
    prepare_for_exit(backends, settings);
  }
  return new ProcessEngine{{settings.engine, backends}, parent, has_lost_gpus};
}

void forget_key(std::uint64_t serial) noexcept {
  if (ProcessEngine* process = latest; is_current(process)) process->engine.forget_key(serial);
}

}  // namespace

void configure(Settings settings) {
  if (process_settings) return;
  const CancellationDeferred deferred;
  available_cores();  // A sandbox may later forbid counting them.
  settings.engine.monitors = live::start_recording(settings.live_stats);
  auto first = std::make_unique<const Settings>(std::move(settings));
  const Settings* none = nullptr;
  if (!process_settings.compare_exchange_strong(none, first.get())) return;
  engine::on_secret_key_gone = forget_key;
  instruction_set_limit = first->vector_code;
  open_stats(first->stats);
  if (is_client(*first)) connect_to_service(*first);
  if (!first.release()->stats.empty()) std::atexit(report_at_exit);
  std::atexit(stop_engine);
  // Each call asks for its job. The first asking makes a system call, so it must come before the program's sandbox.
  OPENSSL_init_crypto(OPENSSL_INIT_ASYNC, nullptr);
  configure_key_tables(*process_settings.load());
}

engine::Engine& engine() {
  ProcessEngine* process = latest.load(std::memory_order_acquire);
  if (!is_current(process)) {
    std::unique_ptr<ProcessEngine> fresh(succeed(process));
    if (latest.compare_exchange_strong(process, fresh.get())) process = fresh.release();
  }
  prepare_thread_for_exit();
  return process->engine;
}

const std::vector<std::string>& counter_names() {
  static Lasting<std::vector<std::string>> names;
  return names.get([] {
    std::vector<std::string> list;
    const auto blank = std::make_unique<engine::Counters>(Settings().engine);
    for (auto& counter : blank->read()) list.push_back(std::move(counter.name));
    return list;
  });
}

void stop_engine() {
  if (ProcessEngine* process = latest; is_current(process)) process->engine.stop();
}

bool has_started_a_driver() {
  const ProcessEngine* process = latest;
  return is_current(process) && process->engine.has_spoiled_forks();
}

}  // namespace convoy::runtime
