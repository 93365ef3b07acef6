#include "cpu/vector_codes.h"

#include "cpu/p256/verifier.h"
#include "cpu/rsa/code.h"
#include "cpu/rsa/ifma.h"

namespace convoy::cpu {

std::vector<const batch::VectorCode*> vector_codes() {
  std::vector<const batch::VectorCode*> codes;
#ifndef CONVOY_NO_VECTOR
  codes.push_back(&p256::verifier());
  codes.push_back(rsa::ifma_code());
  codes.push_back(rsa::avx2_code());
#endif
  std::erase(codes, nullptr);
  return codes;
}

}  // namespace convoy::cpu
