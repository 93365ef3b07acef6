// The workloads of one algorithm. Each workloads/NAME/family.h has a function `Family NAME_family()`.
#pragma once

#include <vector>

#include "core/engine/workload.h"

namespace convoy::workloads {

struct FamilyMember {
  const batch::Workload* workload;
  bool is_typical;  // Whether `doctor` and `bench` check a back end on it. Each operation needs one that is.
};

using Family = std::vector<FamilyMember>;

}  // namespace convoy::workloads
