// Runs kernels on one device, through OpenCL 1.2.
#pragma once

#include <memory>

#include "gpu/opencl/loader.h"
#include "gpu/runner.h"

namespace convoy::gpu::opencl {

// Creates a context on the device. Throws if the driver refuses.
// With `kernel_seconds`, it is as Adapter::open_timed says.
std::unique_ptr<Runner> open_runner(const Loader& loader, cl_device_id device, double* kernel_seconds = nullptr);

}  // namespace convoy::gpu::opencl
