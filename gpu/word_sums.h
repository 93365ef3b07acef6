// The host's side of gpu/kernels/checksum.h, four words at a time. Word by word, it would be most of the host's work.
#pragma once

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include <cstring>

#include "core/base/bytes.h"
#include "gpu/kernels/checksum.h"

namespace convoy::gpu {

// The sum of checksum_term over the words in `bytes`, the first of which has this position. Constant time.
[[gnu::always_inline]] inline u64 sum_words(Bytes bytes, u32 position) {
  using Words = u32 __attribute__((vector_size(16)));
  using Pairs = u64 __attribute__((vector_size(16)));
  const auto multiply_low_words = [](Pairs a, Pairs b) {
#if defined(__SSE2__)
    return Pairs(_mm_mul_epu32(__m128i(a), __m128i(b)));
#else
    return (a & 0xFFFFFFFF) * (b & 0xFFFFFFFF);
#endif
  };

  Words spreads = position * CHECKSUM_STEP + Words{1, 2, 3, 4} * CHECKSUM_STEP;
  Pairs sums = {}, words;
  std::size_t offset = 0;
  for (; offset + sizeof words <= bytes.size(); offset += sizeof words, spreads += 4 * CHECKSUM_STEP) {
    std::memcpy(&words, &bytes[offset], sizeof words);
    const auto weights = Pairs(CHECKSUM_WEIGHT(spreads));
    sums += multiply_low_words(words, weights) + multiply_low_words(words >> 32, weights >> 32);
  }
  u64 sum = sums[0] + sums[1];
  for (u32 word = 0; offset < bytes.size(); offset += sizeof word) {
    std::memcpy(&word, &bytes[offset], sizeof word);
    sum += checksum_term(position + static_cast<u32>(offset / sizeof word), word);
  }
  return sum;
}

}  // namespace convoy::gpu
