#include "test/gpu/emulator/driver/footprint.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>

#include "test/gpu/emulator/failure.h"

namespace convoy::emulator {
namespace {

constexpr std::size_t kEventDescriptors = 4;
constexpr std::size_t kDescriptors = 40;

dev_t device_behind(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISCHR(status.st_mode) ? status.st_rdev : 0;
}

void wake_now_and_then(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) stopped.wait_for(lock, stop, std::chrono::milliseconds(100), [] { return false; });
}

}  // namespace

void HeldDescriptors::open() {
  while (count() < kDescriptors) {
    const int fresh = count() < kEventDescriptors ? eventfd(0, EFD_CLOEXEC) : ::open("/dev/zero", O_RDONLY | O_CLOEXEC);
    if (fresh < 0) {
      for (const int descriptor : descriptors_) close(descriptor);
      descriptors_.clear();
      throw Failure{CUDA_ERROR_OPERATING_SYSTEM, "the process cannot open the driver's 40 descriptors"};
    }
    descriptors_.push_back(fresh);
  }
  device_ = device_behind(descriptors_.back());
}

void HeldDescriptors::check() const {
  for (const int descriptor : {descriptors_[kEventDescriptors], descriptors_.back()}) {
    require(device_behind(descriptor) == device_, CUDA_ERROR_OPERATING_SYSTEM, "the driver's descriptors were closed");
  }
}

std::jthread start_event_thread() {
  try {
    std::jthread thread(wake_now_and_then);
    pthread_setname_np(thread.native_handle(), "cuda-EvtHandlr");
    return thread;
  } catch (const std::system_error&) {
    throw Failure{CUDA_ERROR_OPERATING_SYSTEM, "the driver cannot start its thread"};
  }
}

}  // namespace convoy::emulator
