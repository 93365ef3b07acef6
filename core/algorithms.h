// The list of workloads, in the order of their ids. A new algorithm joins it through a family.h.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/engine/workload.h"

namespace convoy::workloads {

std::span<const batch::Workload* const> all_workloads();

// Null if none has that id.
const batch::Workload* workload_with_id(std::size_t id);

// The usual size of each operation, for a quick check of a back end.
std::vector<const batch::Workload*> typical_workloads();

}  // namespace convoy::workloads
