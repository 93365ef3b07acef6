// The field on the four lanes of AVX2. Include it only after CONVOY_BEGIN_AVX2.
#pragma once

#include <immintrin.h>

#include "core/p256/cpu/lane_field.h"
#include "core/p256/cpu/multiplier29.h"
#include "core/p256/cpu/vector_lanes.h"

namespace convoy::p256 {

// A limb lies in the low half of its 64-bit lane. The high half is ignored. It holds 0, or the few high bits of a
// column's last carry, so its own sums cannot overflow.
using Avx2Limb [[gnu::vector_size(32)]] = std::int32_t;
using Avx2Wide [[gnu::vector_size(32)]] = Word;

struct Avx2 : VectorLanes<Avx2, Avx2Limb, Avx2Wide> {
  static constexpr const char* kName = "AVX2";

  [[gnu::always_inline]] static Wide load_row(const std::array<const U256*, kLanes>& values, std::size_t i) {
    return Wide(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(values[i])));
  }

  [[gnu::always_inline]] static Wide multiply(Limb a, Limb b) { return Wide(_mm256_mul_epi32(__m256i(a), __m256i(b))); }

  // a - bias, which must fit. The bias is a multiple of 2^32.
  [[gnu::always_inline]] static Limb narrow(Wide a, Word /*bias*/) { return Limb(a); }

  // Each of the eight digits of a Limb becomes choices[digit % kChoices], with no address that depends on it.
  using Digit = std::int32_t;
  static constexpr std::size_t kChoices = 8;
  [[gnu::always_inline]] static Limb look_up(const Digit* choices, Limb digits) {
    const __m256i all = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(choices));
    return Limb(_mm256_permutevar8x32_epi32(all, __m256i(digits)));
  }

  // Hides a secret mask from the optimiser.
  [[gnu::always_inline]] static Limb opaque(Limb a) {
    asm("" : "+x"(a));
    return a;
  }

  // Left alone, compilers take all the products first and keep every limb at hand, and so run out of registers.
  [[gnu::always_inline]] static Wide pinned(Wide a) {
    asm volatile("" : "+x"(a));
    return a;
  }
  [[gnu::always_inline]] static void forget_loads() { asm volatile("" ::: "memory"); }
};

using Avx2Field = LaneField<Multiplier29<Avx2>>;

}  // namespace convoy::p256
