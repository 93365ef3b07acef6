// ESTATE on a GPU.
#pragma once

#include "gpu/program.h"

namespace convoy::gpu {

ProgramType estate_program();

}  // namespace convoy::gpu
