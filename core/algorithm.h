// What one algorithm adds to the lists in core/algorithms.h. Each core/NAME/algorithm.h defines one.
#pragma once

#include <vector>

#include "core/base/instruction_set.h"
#include "core/engine/vector_code.h"
#include "core/engine/workload.h"

namespace convoy {

struct ListedWorkload {
  const engine::Workload* workload;
  bool is_typical;  // Whether `doctor` and `bench` check a back end on it. Each operation needs one that is.
};

using ListedWorkloads = std::vector<ListedWorkload>;
using VectorCodes = std::vector<const engine::VectorCode*>;

struct Algorithm {
  ListedWorkloads (*workloads)();

  // Its CPU code for the instruction sets up to `most`, which the processor has. Each is a candidate for the workloads
  // that it takes, and nulls are skipped.
  VectorCodes (*vector_codes)(InstructionSet most);
};

}  // namespace convoy
