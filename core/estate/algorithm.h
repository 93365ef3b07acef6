// What ESTATE adds to the lists of workloads and of CPU codes.
#pragma once

#include "core/algorithm.h"
#include "core/estate/workload.h"

namespace convoy::estate {

inline ListedWorkloads workloads() {
  ListedWorkloads listed;
  for (std::size_t variant = 0; variant < kVariantCount; ++variant) {
    for (const bool opening : {false, true}) {
      const Job job{static_cast<Variant>(variant), opening};
      for (std::size_t bucket = 0; bucket < kEstateBuckets.size(); ++bucket) {
        listed.push_back({&EstateWorkload::of(job, bucket), !opening && bucket == 0});
      }
    }
  }
  return listed;
}

inline VectorCodes vector_codes(InstructionSet /*most*/) { return {}; }

inline constexpr Algorithm kAlgorithm = {workloads, vector_codes};

}  // namespace convoy::estate
