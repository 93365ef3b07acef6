#include "gpu/cuda/driver.h"

#include <algorithm>
#include <array>

#include "batch/device.h"

namespace convoy::gpu::cuda {
namespace {

// Those after which the driver's documentation says that the process must be restarted: deinitialised, uncorrectable
// ECC error, contained error, illegal address, launch timeout, assertion, and the faults of a running kernel.
constexpr std::array<Status, 13> kFatal = {4, 214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721};

}  // namespace

void fail(const SharedLibrary& library, const char* function, Status status) {
  const char* name = nullptr;
  library.function<Status(Status, const char**)>("cuGetErrorName")(status, &name);
  const std::string problem = std::string(function) + " returned " + (name ? name : std::to_string(status));
  if (std::ranges::find(kFatal, status) != kFatal.end()) throw batch::FatalDeviceError(problem);
  throw std::runtime_error(problem);
}

}  // namespace convoy::gpu::cuda
