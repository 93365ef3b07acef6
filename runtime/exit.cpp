#include "runtime/exit.h"

#include <unistd.h>
#include <unwind.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <utility>

#include "runtime/last_thread.h"
#include "runtime/process.h"

namespace convoy::runtime {
namespace {

std::atomic<bool> may_use_opencl{false};

// A thread's destructors run when it ends and when it calls exit, and only its stack tells which.
bool is_in_exit() {
  bool is_found = false;
  const auto look = [](_Unwind_Context* frame, void* found) {
    if (_Unwind_GetRegionStart(frame) == reinterpret_cast<_Unwind_Ptr>(&std::exit)) *static_cast<bool*>(found) = true;
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(look, &is_found);
  return is_found;
}

// Exit handlers run newest first, and a driver may register one at any time. Only the exiting thread's own destructors
// are sure to run before them all.
void stop_first_if_this_thread_exits() {
  struct Stopper {
    ~Stopper() {
      if (has_started_a_driver() && is_in_exit()) stop_engine();
    }
  };
  thread_local const Stopper stopper;
}

// glibc ends the process if it has no memory to register a thread's destructor. So that is done as the library loads,
// which is usually on the main thread, and otherwise only for OpenCL, whose compilers register handlers as they work.
[[gnu::constructor]] void prepare_loading_thread() { stop_first_if_this_thread_exits(); }

// For an exit from any other thread.
void stop_before_handlers_so_far() {
  if (std::atexit(stop_engine) != 0) throw std::bad_alloc();
}

void exit_after_application_threads() {
  wait_for_application_threads();
  stop_engine();
  wait_for_application_threads();  // Stopping runs the callbacks of paused jobs, which may start threads.
  std::exit(0);
}

// Starts one thread in each process.
void watch_for_last_thread() {
  static std::atomic<pid_t> watched{0};
  if (watched.exchange(getpid()) == getpid()) return;
  try {
    const batch::Thread detached(exit_after_application_threads);
  } catch (const std::exception&) {
    watched = 0;
    throw;
  }
}

}  // namespace

void prepare_for_exit(batch::Backends& backends, const Settings& settings) {
  if (settings.backend == backend_of(workloads::kOpenCl)) may_use_opencl = true;
  backends.after_self_test = stop_before_handlers_so_far;
  for (batch::Finder& finder : backends.finders) {
    finder.find = [find = std::move(finder.find)] {
      auto devices = find();
      stop_before_handlers_so_far();
      if (devices.empty()) return devices;
      if (devices.front()->traits().route == workloads::kOpenCl) may_use_opencl = true;
      watch_for_last_thread();
      return devices;
    };
  }
}

void prepare_thread_for_exit() {
  if (may_use_opencl.load(std::memory_order_relaxed)) stop_first_if_this_thread_exits();
}

}  // namespace convoy::runtime
