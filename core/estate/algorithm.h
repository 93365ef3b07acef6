// What ESTATE adds to the list of workloads.
#pragma once

#include "core/algorithm.h"
#include "core/estate/workload.h"

namespace convoy::workloads {

inline Family estate_family() {
  Family family;
  for (std::size_t variant = 0; variant < estate::kVariantCount; ++variant) {
    for (const bool opening : {false, true}) {
      const estate::Job job{static_cast<estate::Variant>(variant), opening};
      for (std::size_t bucket = 0; bucket < kEstateBuckets.size(); ++bucket) {
        family.push_back({&EstateWorkload::of(job, bucket), !opening && bucket == 0});
      }
    }
  }
  return family;
}

}  // namespace convoy::workloads
