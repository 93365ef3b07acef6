// The kernels that the build embeds; see cmake/Kernels.cmake.
#pragma once

#include <string_view>

#include "core/base/bytes.h"

namespace convoy::gpu {

struct Module {
  std::string_view name;
  std::string_view opencl_source;  // Empty for a CUDA-only module.
  Bytes cuda_image;                // A fat binary. Empty for an OpenCL-only module, and in a build without nvcc.
};

std::span<const Module> embedded_modules();

// Throws if the build has no such module.
const Module& module_named(std::string_view name);

}  // namespace convoy::gpu
