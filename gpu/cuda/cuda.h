// NVIDIA's GPUs, through the CUDA driver API.
#pragma once

#include <vector>

#include "gpu/runner.h"

namespace convoy::gpu {

// Empty if the build has no CUDA kernels, or the machine no driver or no card that they run on. Throws if the driver is
// broken.
std::vector<Adapter> cuda_adapters();

}  // namespace convoy::gpu
