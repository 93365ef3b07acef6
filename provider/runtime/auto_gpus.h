// The GPUs of `backend = auto`: NVIDIA's cards through CUDA where that can run them, and all others through OpenCL.
#pragma once

#include <vector>

#include "gpu/listing.h"
#include "gpu/runner.h"

namespace convoy::runtime {

// Lists some GPUs. It loads their drivers, so it may throw or hang.
using GpuSearch = std::vector<gpu::Adapter> (*)(const gpu::Log& log);

// A broken driver is only logged if OpenCL has a GPU. Otherwise this throws, so that it is tried again.
std::vector<gpu::Adapter> nvidia_gpus_through_cuda(const gpu::Log& log);

// Those of other vendors than NVIDIA. Does not ask CUDA.
std::vector<gpu::Adapter> other_vendors_gpus(const gpu::Log& log);

// NVIDIA's cards that CUDA does not serve: all of them if its driver is missing, broken or too old, and otherwise those
// older than the CUDA code.
std::vector<gpu::Adapter> nvidia_gpus_through_opencl(const gpu::Log& log);

// All of those, in the order that the `devices` setting counts them. It leaves the reporting of CUDA's troubles to
// nvidia_gpus_through_cuda.
std::vector<gpu::Adapter> every_gpu(const gpu::Log& log);

}  // namespace convoy::runtime
