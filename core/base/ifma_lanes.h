// The few AVX-512 instructions that IFMA code needs beyond the compiler's own vector arithmetic. Such code is a
// template over this struct, so that tests can run it on any processor over test/support/ifma_stand_in.h.
//
// Only a file that cmake/Vector.cmake compiles for IFMA includes this. `V` is any vector of eight 64-bit lanes.
#pragma once

#include <immintrin.h>

namespace convoy {

struct IfmaLanes {
  // sum + the low or the high 52 bits of a * b. Only the low 52 bits of a and b count.
  template <class V>
  [[gnu::always_inline]] static V add_low(V sum, V a, V b) {
    return V(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
  }
  template <class V>
  [[gnu::always_inline]] static V add_high(V sum, V a, V b) {
    return V(_mm512_madd52hi_epu64(__m512i(sum), __m512i(a), __m512i(b)));
  }

  // Lane i takes lane from[i] % 8 of a.
  template <class V>
  [[gnu::always_inline]] static V permute(V a, V from) {
    return V(_mm512_maskz_permutexvar_epi64(0xff, __m512i(from), __m512i(a)));
  }

  // Hides a value from the optimiser, so that it neither regroups a sum nor turns a secret mask into a branch.
  template <class V>
  [[gnu::always_inline]] static V opaque(V a) {
    asm("" : "+v"(a));
    return a;
  }
};

}  // namespace convoy
