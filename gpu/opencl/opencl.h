// Runs kernels on one device, through OpenCL 1.2.
#pragma once

#include <memory>

#include "gpu/opencl/loader.h"
#include "gpu/runner.h"

namespace convoy::gpu::opencl {

// Creates a context on the device. Throws if the driver refuses.
std::unique_ptr<Runner> open_runner(const Loader& loader, cl_device_id device);

}  // namespace convoy::gpu::opencl
