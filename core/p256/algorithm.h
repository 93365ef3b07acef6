// What P-256 adds to the lists of workloads and of CPU codes.
#pragma once

#include "core/algorithm.h"
#include "core/p256/cpu/verifier.h"
#include "core/p256/sign/signer.h"
#include "core/p256/sign/workload.h"
#include "core/p256/workload.h"

namespace convoy::p256 {

inline ListedWorkloads workloads() {
  return {{&p256_verify(), true}, {&p256_verify_frequent(), true}, {&p256_sign(), true}};
}

inline VectorCodes vector_codes(InstructionSet most) {
  VectorCodes codes = signers(most);
  codes.insert(codes.begin(), &verifier());
  return codes;
}

inline constexpr Algorithm kAlgorithm = {workloads, vector_codes};

}  // namespace convoy::p256
