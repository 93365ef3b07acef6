// What RSA adds to the lists of workloads and of CPU codes.
#pragma once

#include "core/algorithm.h"
#include "core/rsa/cpu/code.h"
#include "core/rsa/workload.h"

namespace convoy::rsa {

inline ListedWorkloads workloads() {
  ListedWorkloads listed;
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct, RsaKind::kProductCheck}) {
    const bool is_power = kind == RsaKind::kPublic || kind == RsaKind::kPrivate;
    for (const std::size_t bits : kRsaClassBits) {
      if (const RsaWorkload* workload = RsaWorkload::of(kind, bits))
        listed.push_back({workload, is_power && bits == 2048});
    }
  }
  return listed;
}

// Beside IFMA, AVX2 takes lone requests under keys of more than 4,096 bits.
inline VectorCodes vector_codes(InstructionSet most) {
  return {code_for(most), most > InstructionSet::kAvx2 ? code_for(InstructionSet::kAvx2) : nullptr};
}

inline constexpr Algorithm kAlgorithm = {workloads, vector_codes};

}  // namespace convoy::rsa
