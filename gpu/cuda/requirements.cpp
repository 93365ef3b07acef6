// cmake/Kernels.cmake defines CONVOY_CUDA_TOOLKIT and CONVOY_CUDA_CAPABILITIES for this file.
#include "gpu/cuda/requirements.h"

#include <algorithm>
#include <initializer_list>

namespace convoy::gpu::cuda {
namespace {

std::string dotted(int major, int minor) { return std::to_string(major) + "." + std::to_string(minor); }
std::string name_of(int version) { return "CUDA " + dotted(version / 1000, version % 1000 / 10); }

// Users know a driver by its release, which the driver API does not give.
std::string first_release_with(int version) {
  if (version == 12'000) return " (driver 525)";
  if (version == 13'000) return " (driver 580)";
  return "";
}

}  // namespace

int least_version() { return CONVOY_CUDA_TOOLKIT / 1000 * 1000; }

int least_version_for(int capability) {
  const std::initializer_list<int> built = {CONVOY_CUDA_CAPABILITIES};
  const auto runs = [&](int code) { return code_runs_on(code, capability); };
  return std::ranges::any_of(built, runs) ? least_version() : CONVOY_CUDA_TOOLKIT;
}

std::string describe_old_driver(int version, int needed) {
  return "NVIDIA's driver is too old for Convoy's CUDA code: it has " + name_of(version) + ", and the code needs " +
         name_of(needed) + first_release_with(needed) + " or later";
}

std::string describe_old_card(const std::string& name, int capability) {
  return name + " is too old for Convoy's CUDA code: its compute capability is " +
         dotted(capability / 10, capability % 10) + ", and the code needs " +
         dotted(kOldestCapability / 10, kOldestCapability % 10) + " or later";
}

}  // namespace convoy::gpu::cuda
