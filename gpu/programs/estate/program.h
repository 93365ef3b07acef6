// ESTATE on a GPU.
#pragma once

#include "gpu/program.h"

namespace convoy::gpu {

extern const ProgramType kEstateProgram;

}  // namespace convoy::gpu
