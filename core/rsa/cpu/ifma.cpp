// The multipliers on AVX-512 IFMA.
#ifdef __x86_64__

#include <immintrin.h>

#include <utility>

#include "core/base/target_region.h"
#include "core/rsa/cpu/multiplier.h"

CONVOY_BEGIN_IFMA
#include "core/base/ifma_lanes.h"
#include "core/rsa/cpu/ifma_multiplier.h"

namespace convoy::rsa {
namespace {

// Each sum is pinned, so that the compiler keeps the written order, which is the one that fits the registers.
struct Ifma : Limbs52<IfmaLanes> {
  [[gnu::always_inline]] static Row opaque(Row x) {
    asm volatile("" : "+v"(x));
    return x;
  }
  [[gnu::always_inline]] static Row add_low(Row sum, Row a, Row b) { return opaque(IfmaLanes::add_low(sum, a, b)); }
  [[gnu::always_inline]] static Row add_high(Row sum, Row a, Row b) { return opaque(IfmaLanes::add_high(sum, a, b)); }
};

}  // namespace
}  // namespace convoy::rsa
CONVOY_END_REGION

convoy::rsa::Multiplier convoy::rsa::ifma_multiplier(std::size_t bits, std::size_t numbers) {
  return ifma_multiplier_over<Ifma>(bits, numbers);
}

#endif
