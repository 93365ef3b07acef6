// Which drivers and cards can run the CUDA code that the build embeds. A version is 1000 * major + 10 * minor, and a
// compute capability is 10 * major + minor.
#pragma once

#include <string>

namespace convoy::gpu::cuda {

inline constexpr int kOldestCapability = 75;

// Machine code serves the later minor versions too, except on Jetson Orin, which is a family of its own.
constexpr bool code_runs_on(int code, int capability) {
  constexpr int kOrin = 87;
  return code / 10 == capability / 10 && code <= capability && (code == kOrin) == (capability == kOrin);
}

// What any card needs: a driver of the major version of the toolkit that built the code.
int least_version();

// A card for which there is no machine code needs a driver as new as that toolkit, to compile the PTX.
int least_version_for(int capability);

std::string describe_old_driver(int version, int needed);
std::string describe_old_card(const std::string& name, int capability);

}  // namespace convoy::gpu::cuda
