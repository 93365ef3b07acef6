#include "provider/runtime/exit.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "provider/runtime/configuration_file.h"
#include "provider/runtime/process.h"

namespace convoy::runtime {
namespace {

using engine::Devices;

std::atomic<bool> names_opencl{false};

// Exit handlers run newest first, and a driver may register one at any time. Only the exiting thread's own destructors
// are sure to run before them all. Another thread's also run when it merely ends, so only the main one's can serve.
void stop_first_if_this_is_the_main_thread() {
  struct Stopper {
    ~Stopper() {
      if (has_started_a_driver() && gettid() == getpid()) stop_engine();
    }
  };
  thread_local const Stopper stopper;
}

// glibc ends the process if it has no memory to register a thread's destructor. So that is done as the library loads,
// which is usually on the main thread, and otherwise only for OpenCL, whose compilers register handlers as they work.
[[gnu::constructor]] void prepare_loading_thread() { stop_first_if_this_is_the_main_thread(); }

// For an exit from any other thread.
void stop_before_handlers_so_far() {
  if (std::atexit(stop_engine) != 0) throw std::bad_alloc();
}

// A process's state follows its name, and is that of its main thread. Where there is no /proc, CUDA cannot start.
bool has_main_thread_ended() {
  const std::string status = text_of_file("/proc/self/stat");
  return !status.empty() && status.compare(status.rfind(')'), 3, ") Z") == 0;
}

// A driver that fails, or has no device for us, may still have registered handlers.
Devices search(const engine::Finder& finder) {
  Devices devices;
  try {
    devices = finder();
  } catch (const std::exception&) {
    stop_before_handlers_so_far();
    throw;
  }
  stop_before_handlers_so_far();
  return devices;
}

}  // namespace

// A program whose main thread has ended expects to end with its last one, and a driver's threads never end.
void prepare_for_exit(engine::Backends& backends, const Settings& settings) {
  names_opencl = settings.backend == backend_of(kOpenCl);
  backends.after_self_test = stop_before_handlers_so_far;
  if (!backends.finder) return;
  backends.finder = [bare = backends.finder, is_named = settings.backend != Backend::kAuto] {
    return is_named || !has_main_thread_ended() ? search(bare) : Devices();
  };
}

void prepare_thread_for_exit() {
  if (names_opencl.load(std::memory_order_relaxed)) stop_first_if_this_is_the_main_thread();
}

}  // namespace convoy::runtime
