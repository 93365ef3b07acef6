#include "provider/runtime/exit.h"

#include <unistd.h>
#include <unwind.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

#include "core/base/threads.h"
#include "gpu/shared_library.h"
#include "provider/runtime/last_thread.h"
#include "provider/runtime/process.h"

namespace convoy::runtime {
namespace {

std::atomic<bool> may_use_opencl{false};
std::atomic<unsigned> opencl_searches{0};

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
    const Thread detached(exit_after_application_threads);
  } catch (const std::exception&) {
    watched = 0;
    throw;
  }
}

// A driver that fails, or has no device for us, may still have registered handlers and started threads.
void after_search() {
  if (!gpu::SharedLibrary::has_opened_any()) return;
  stop_before_handlers_so_far();
  watch_for_last_thread();
}

std::vector<std::unique_ptr<engine::Device>> search(const engine::Finder& finder) {
  std::vector<std::unique_ptr<engine::Device>> devices;
  try {
    devices = finder.find();
  } catch (const std::exception&) {
    after_search();
    throw;
  }
  after_search();
  if (!devices.empty() && devices.front()->traits().route == kOpenCl) may_use_opencl = true;
  return devices;
}

}  // namespace

void prepare_for_exit(engine::Backends& backends, const Settings& settings) {
  if (settings.backend == backend_of(kOpenCl)) may_use_opencl = true;
  backends.after_self_test = stop_before_handlers_so_far;
  for (engine::Finder& finder : backends.finders) finder.find = [bare = finder] { return search(bare); };
}

void prepare_thread_for_exit() {
  if (may_use_opencl || opencl_searches > 0) stop_first_if_this_thread_exits();
}

// Registering a thread's destructor takes the lock that dlopen holds, so busy callers get a moment to do it first.
SearchingOpenCl::SearchingOpenCl() {
  constexpr useconds_t kHeadStart = 10'000;
  ++opencl_searches;
  usleep(kHeadStart);
}

SearchingOpenCl::~SearchingOpenCl() { --opencl_searches; }

}  // namespace convoy::runtime
