// Prepares the steps that run without a mask, and gives the commonest of them quicker handlers.
#pragma once

#include "test/gpu/emulator/ptx/program.h"

namespace convoy::emulator {

// Sets each step's handler, and all that a Program derives from its steps. Call it again after changing an operand.
void link_steps(Program& program);

}  // namespace convoy::emulator
