// The few AVX-512 instructions that IFMA code needs beyond the compiler's own vector arithmetic. Such code is a
// template over this struct, so that tests can run it on any processor over test/support/ifma_stand_in.h.
//
// It is included only within a target_region.h region for IFMA. `V` is any vector of eight 64-bit lanes.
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

  // Lane i takes word from[i] % 16 of sixteen, with no address that depends on it.
  template <class V>
  [[gnu::always_inline]] static V look_up(const void* words, V from) {
    const auto* halves = static_cast<const __m512i*>(words);
    return V(_mm512_permutex2var_epi64(_mm512_loadu_si512(halves), __m512i(from), _mm512_loadu_si512(halves + 1)));
  }

  // sum - term in the lanes where `sign` is negative, and sum in the others.
  template <class V>
  [[gnu::always_inline]] static V subtract_where_negative(V sum, V sign, V term) {
    return V(_mm512_mask_sub_epi64(__m512i(sum), _mm512_movepi64_mask(__m512i(sign)), __m512i(sum), __m512i(term)));
  }

  // Four words from each of two places.
  template <class V>
  [[gnu::always_inline]] static V join_halves(const void* low, const void* high) {
    const __m512i first = _mm512_castsi256_si512(_mm256_loadu_si256(static_cast<const __m256i*>(low)));
    return V(_mm512_maskz_inserti64x4(0xff, first, _mm256_loadu_si256(static_cast<const __m256i*>(high)), 1));
  }

  // Hides a value from the optimiser, so that it neither regroups a sum nor turns a secret mask into a branch.
  template <class V>
  [[gnu::always_inline]] static V opaque(V a) {
    asm("" : "+v"(a));
    return a;
  }

  // Takes the lanes for the digits of an addition. The first two have `flag` set in those that would carry without a
  // carry from below, and with one. Returns a bit for each lane that gets a carry.
  template <class V>
  [[gnu::always_inline]] static unsigned carries_between(V without, V with, V flag) {
    const __mmask8 a = _mm512_test_epi64_mask(__m512i(without), __m512i(flag));
    const __mmask8 b = _mm512_test_epi64_mask(__m512i(with), __m512i(flag));
    return _kxor_mask8(_kadd_mask8(a, b), _kxor_mask8(a, b));
  }

  // a in the lanes whose bits are set, and b in the others.
  template <class V>
  [[gnu::always_inline]] static V blend(unsigned lanes, V a, V b) {
    return V(_mm512_mask_mov_epi64(__m512i(b), static_cast<__mmask8>(lanes), __m512i(a)));
  }
};

}  // namespace convoy
