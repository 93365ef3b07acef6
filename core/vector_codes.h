// The list of Convoy's own CPU code. Each cpu/NAME/family.h has a function `VectorCodes NAME_family()`, which gives its
// fastest code first, and null for any that this processor cannot run.
#pragma once

#include <vector>

#include "core/engine/vector_code.h"

namespace convoy::cpu {

using VectorCodes = std::vector<const batch::VectorCode*>;

// What this processor can run. A workload goes to the first that takes it. Makes no system call but for memory.
VectorCodes vector_codes();

}  // namespace convoy::cpu
