// What RSA adds to the list of Convoy's own CPU code.
#pragma once

#include "cpu/rsa/code.h"
#include "cpu/rsa/ifma.h"
#include "cpu/vector_codes.h"

namespace convoy::cpu {

inline VectorCodes rsa_family() { return {rsa::ifma_code(), rsa::avx2_code()}; }

}  // namespace convoy::cpu
