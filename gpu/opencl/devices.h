// Any vendor's devices, through OpenCL 1.2.
#pragma once

#include <vector>

#include "gpu/runner.h"

namespace convoy::gpu {

// Every device of every platform, CPUs included. Empty if the machine has no OpenCL. `skip_nvidia` leaves out the
// cards that CUDA has listed.
std::vector<Adapter> opencl_adapters(bool skip_nvidia = false);

}  // namespace convoy::gpu
