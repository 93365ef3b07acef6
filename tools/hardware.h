// Tells real GPUs from their stand-ins.
#pragma once

#include "batch/device.h"

namespace convoy::tools {

// False for vector lanes, for OpenCL on a CPU, and for the CUDA emulator.
inline bool is_gpu(const batch::Device::Traits& device) {
  return !device.shares_cores && device.name.find("emulator") == std::string::npos;
}

}  // namespace convoy::tools
