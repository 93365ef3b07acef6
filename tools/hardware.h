// Tells real GPUs from their stand-ins and from the CPU code.
#pragma once

#include "core/engine/device.h"
#include "core/engine/vector_code.h"
#include "core/operations.h"

namespace convoy::tools {

// Reports list the CPU code among the devices.
inline engine::Device::Traits traits_of(const engine::VectorCode& code) { return {code.name(), kVector, true}; }

// False for the CPU code, for OpenCL on a CPU, and for the CUDA emulator.
inline bool is_gpu(const engine::Device::Traits& device) {
  return !device.shares_cores && device.name.find("emulator") == std::string::npos;
}

}  // namespace convoy::tools
