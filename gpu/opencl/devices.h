// Any vendor's devices, through OpenCL 1.2.
#pragma once

#include <string>
#include <vector>

#include "gpu/listing.h"
#include "gpu/runner.h"

namespace convoy::gpu {

struct OpenClDevice {
  Adapter adapter;
  bool is_nvidia;
  int capability;  // NVIDIA's compute capability, as 10 * major + minor, or else 0.
};

// Every device of every platform, CPUs included, but for those that their drivers fail to describe and those that
// cannot compile OpenCL C 1.2, which are logged. Empty if the machine has no OpenCL. Starts every installed driver.
// Throws a std::system_error if the process is short of descriptors or memory.
std::vector<OpenClDevice> opencl_devices(const Log& log);

std::vector<Adapter> opencl_adapters();

}  // namespace convoy::gpu
