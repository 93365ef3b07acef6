// The host's half of the P-256 kernels; see docs/internals/p256-kernels.md.
#pragma once

#include "gpu/program.h"

namespace convoy::gpu {

ProgramType p256_program();

// For programs made from now on.
void forbid_p256_key_tables();

}  // namespace convoy::gpu
