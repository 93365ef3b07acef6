// The GPUs that `backend = auto` stands for in Convoy's own commands: NVIDIA's cards through CUDA where that can run
// them, and all others through OpenCL. In anybody else's program it stands for CUDA's alone, because an OpenCL driver
// brings a compiler, signal handlers and exit handlers that no library can make safe.
#pragma once

#include <vector>

#include "gpu/listing.h"
#include "gpu/runner.h"

namespace convoy::runtime {

// In the order that the `devices` setting counts them. It loads the drivers, so it may hang. A broken driver is only
// logged if the other has a GPU. Otherwise this throws, so that it is tried again.
std::vector<gpu::Adapter> every_gpu(const gpu::Log& log);

}  // namespace convoy::runtime
