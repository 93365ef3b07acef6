// What RSA adds to the list of Convoy's own CPU code.
#pragma once

#include "core/rsa/cpu/code.h"
#include "core/rsa/cpu/ifma.h"
#include "core/vector_codes.h"

namespace convoy::cpu {

inline VectorCodes rsa_family() { return {rsa::ifma_code(), rsa::avx2_code()}; }

}  // namespace convoy::cpu
