#include "gpu/cuda/driver.h"

#include <algorithm>
#include <array>

#include "core/engine/device.h"

namespace convoy::gpu::cuda {
namespace {

// Those after which cuda.h says that the process must be relaunched: deinitialised, uncorrectable ECC error, contained
// error, illegal address, launch timeout, assertion, the faults of a running kernel, a client that MPS has ended, and
// an external device's error.
constexpr std::array<Status, 15> kSticky = {4, 214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};

// Those that say that this driver can never load our code: an image that it cannot read, none for the card, and a
// compiler of PTX that is missing, too old or turned off.
constexpr std::array<Status, 5> kUnloadable = {200, 209, 221, 222, 223};

}  // namespace

void fail(const SharedLibrary& library, const char* function, Status status) {
  const char* name = nullptr;
  library.function<Status(Status, const char**)>("cuGetErrorName")(status, &name);
  const std::string problem = std::string(function) + " returned " + (name ? name : std::to_string(status));
  if (std::ranges::count(kSticky, status) + std::ranges::count(kUnloadable, status) > 0)
    throw engine::FatalDeviceError(problem);
  throw std::runtime_error(problem);
}

}  // namespace convoy::gpu::cuda
