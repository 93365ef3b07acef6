// The lists of workloads, in the order of their ids, and of CPU codes. A new algorithm joins them in algorithms.cpp.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/algorithm.h"

namespace convoy {

std::span<const engine::Workload* const> all_workloads();

// Null if none has that id.
const engine::Workload* workload_with_id(std::size_t id);

// The usual size of each operation, for a quick check of a back end.
std::vector<const engine::Workload*> typical_workloads();

// All that this processor can run, within the limit. Makes no system call but for memory.
VectorCodes vector_codes(InstructionSet limit = usable_instruction_set());

}  // namespace convoy
