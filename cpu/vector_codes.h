// The list of Convoy's own CPU code.
#pragma once

#include <vector>

#include "batch/vector_code.h"

namespace convoy::cpu {

// What this processor can run. A workload goes to the first that takes it. Makes no system call but for memory.
std::vector<const batch::VectorCode*> vector_codes();

}  // namespace convoy::cpu
