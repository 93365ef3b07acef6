// What RSA adds to the lists of workloads and of CPU codes.
#pragma once

#include "core/algorithm.h"
#include "core/rsa/cpu/code.h"
#include "core/rsa/cpu/ifma.h"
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

inline VectorCodes vector_codes(InstructionSet most) {
  return {most >= InstructionSet::kIfma ? ifma_code() : nullptr, most >= InstructionSet::kAvx2 ? avx2_code() : nullptr};
}

inline constexpr Algorithm kAlgorithm = {workloads, vector_codes};

}  // namespace convoy::rsa
