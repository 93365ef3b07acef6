// NVIDIA's GPUs, through the CUDA driver API.
#pragma once

#include <vector>

#include "gpu/listing.h"
#include "gpu/runner.h"

namespace convoy::gpu {

struct CudaCards {
  std::vector<Adapter> adapters;  // Those that can run the kernels.
  bool is_driver_too_old = false;
  bool has_older_cards = false;  // Whether any was left out for its compute capability.
};

// Has no adapters if the build has no CUDA kernels, or the machine no driver or no card that they run on. Throws if the
// driver is broken, and a std::system_error if the process is short of descriptors or memory.
CudaCards cuda_cards(const Log& log);

inline std::vector<Adapter> cuda_adapters() {
  return cuda_cards([](const std::string&) {}).adapters;
}

}  // namespace convoy::gpu
