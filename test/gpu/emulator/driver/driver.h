// The driver's state, and what every entry point does on the way in and out. One lock guards it all, and is let go
// while queued work runs.
#pragma once

#include <cuda.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "test/gpu/emulator/driver/faults.h"
#include "test/gpu/emulator/driver/footprint.h"
#include "test/gpu/emulator/failure.h"
#include "test/gpu/emulator/machine/launch.h"

namespace convoy::emulator {

inline constexpr int kMaxDevices = 16;

// Nothing runs until some thread waits for it. That thread then does the work.
struct Stream {
  std::deque<std::function<void()>> commands;
  std::uint64_t queued = 0;
  std::uint64_t finished = 0;
  bool is_running = false;
};

struct Event {
  using Time = std::chrono::steady_clock::time_point;

  bool is_timed = false;
  std::shared_ptr<Stream> stream;
  std::uint64_t position = 0;
  std::shared_ptr<Time> reached;  // Once the stream has come to it, if it is timed.
};

struct Kernel {
  std::shared_ptr<const Program> program;
  std::vector<std::uint64_t> block_runs;
};

struct Module {
  explicit Module(const void* image) : source(image) {}

  const Source source;
  Addresses globals;
  std::map<std::string_view, CUfunction> functions;
};

struct PinnedBuffer {
  std::unique_ptr<Plane[]> memory;  // Planes for their alignment.
  std::size_t size;

  std::uint8_t* begin() const { return reinterpret_cast<std::uint8_t*>(memory.get()); }
};

// A handle is a number that is never reused, so a stale one is always caught.
template <class Handle, class Object>
using Handles = std::map<Handle, std::shared_ptr<Object>>;

template <class Handle, class Object>
std::shared_ptr<Object> find(const Handles<Handle, Object>& handles, Handle handle) {
  const auto found = handles.find(handle);
  require(found != handles.end(), CUDA_ERROR_INVALID_HANDLE, "the handle is not a live one of the current context");
  return found->second;
}

// A device's primary context.
struct Context {
  int references = 0;
  CUresult fatal_error = CUDA_SUCCESS;
  std::jthread event_thread;
  Handles<CUstream, Stream> streams;  // The default stream is under the null handle.
  Handles<CUevent, Event> events;
  Handles<CUmodule, Module> modules;
  Handles<CUfunction, Kernel> kernels;
  Handles<std::uint32_t, DeviceBuffer> buffers;  // By high address word.
  Handles<std::uint32_t, DeviceBuffer> module_variables;
  Handles<const std::uint8_t*, PinnedBuffer> pinned;
};

// What memory held when it went out of use.
struct Remains {
  std::vector<Storage> device, pinned, shared, local;
};

struct Driver {
  std::mutex mutex;
  std::condition_variable changed;
  int devices = 0;
  int multiprocessors = 0;
  HeldDescriptors descriptors;
  std::array<Context, kMaxDevices> contexts;
  std::uintptr_t last_handle = 0;

  Faults faults;
  std::uint64_t releases = 0;
  Counts counts{};
  Trace trace = Trace::kOff;
  Outcome totals;
  std::optional<Remains> remains;
};

// Never destroyed, since threads may still be in the driver at exit.
Driver& driver();

// One call into the driver, which holds the lock.
class Call {
 public:
  Driver& state = driver();

  // The calling thread's context, which must be alive and unharmed.
  Context& context();
  static void set_context(Context* context);

  template <class Handle>
  Handle new_handle() {
    return reinterpret_cast<Handle>(++state.last_handle << 4);  // NOLINT(performance-no-int-to-ptr): never followed.
  }

  void inject_call_faults();
  void hang_if_due(Fault::Kind kind);

  void enqueue(CUstream stream, std::function<void()> command);
  // Runs a stream's commands up to a position, or waits for the thread that is running them.
  void finish(const std::shared_ptr<Stream>& stream, std::uint64_t position);
  void finish_all_streams();

  template <class Work>
  auto unlocked(const Work& work) {
    struct Relock {
      std::unique_lock<std::mutex>& lock;
      ~Relock() { lock.lock(); }
    } relock{lock_};
    lock_.unlock();
    return work();
  }

 private:
  std::unique_lock<std::mutex> lock_{state.mutex};
};

// Runs the body of an entry point, and turns a Failure into its code and a line on stderr.
CUresult enter(const char* name, const std::function<void(Call&)>& body, bool needs_init = true);

// Records that cuInit has succeeded in this process.
void mark_initialised();

// Adds a buffer of garbage to one of a context's tables, and returns its address.
CUdeviceptr allocate(Call& call, Handles<std::uint32_t, DeviceBuffer>& buffers, std::size_t size);

// The value of the environment variable CONVOY_EMULATOR_<name>, or empty.
std::string_view setting(const char* name);
int number_setting(const char* name, int otherwise);

// The CUDA version that the driver supports, as 1000 * major + 10 * minor, and a card's compute capability, as
// 10 * major + minor.
inline int driver_version() { return number_setting("VERSION", CUDA_VERSION); }
inline int capability(CUdevice device) { return device == 0 ? number_setting("CAPABILITY", 75) : 75; }

}  // namespace convoy::emulator
