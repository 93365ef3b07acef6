#include "cpu/vector_codes.h"

namespace convoy::cpu {

std::vector<const batch::VectorCode*> vector_codes() {
  std::vector<const batch::VectorCode*> codes;
  return codes;
}

}  // namespace convoy::cpu
