// What P-256 adds to the list of Convoy's own CPU code.
#pragma once

#include "core/p256/cpu/verifier.h"
#include "core/vector_codes.h"

namespace convoy::cpu {

inline VectorCodes p256_family() { return {&p256::verifier()}; }

}  // namespace convoy::cpu
