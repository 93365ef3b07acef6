#include "core/vector_codes.h"

#include <algorithm>
#include <iterator>

#include "core/p256/cpu/family.h"
#include "core/rsa/cpu/family.h"

namespace convoy::cpu {

VectorCodes vector_codes() {
  VectorCodes codes;
#ifndef CONVOY_NO_VECTOR
  for (const auto family : {p256_family, rsa_family})
    std::ranges::remove_copy(family(), std::back_inserter(codes), nullptr);
#endif
  return codes;
}

}  // namespace convoy::cpu
