// The multiplier on AVX2.
#ifdef __x86_64__

#include <immintrin.h>

#include "core/base/target_region.h"
#include "core/rsa/cpu/multiplier.h"

CONVOY_BEGIN_AVX2
#include "core/rsa/cpu/avx2_multiplier.h"

namespace convoy::rsa {
namespace {

template <std::size_t kLanesEach>
struct Avx2 {
  using Row [[gnu::vector_size(32)]] = Word;
  static constexpr std::size_t kWidth = kLanesEach, kLimbBits = 29;

  static Row limb(Row x) { return x & ((Word{1} << kLimbBits) - 1); }
  static Row carry(Row x) { return x >> kLimbBits; }
  static Row select(Row mask, Row a, Row b) { return Row(_mm256_blendv_pd(__m256d(b), __m256d(a), __m256d(mask))); }

  // Being volatile, it also holds the compiler to the written order, which is the one that fits in 16 registers.
  static Row opaque(Row x) {
    asm volatile("" : "+x"(x));
    return x;
  }

  // The intrinsic's factors have another type, so GCC would keep two copies of them, and spill both. Clang, if it may
  // take a factor from memory, stores it there first.
  static Row times(Row a, Row b) {
    Row product;
#ifdef __clang__
    asm("vpmuldq %2, %1, %0" : "=x"(product) : "x"(a), "x"(b));
#else
    asm("vpmuldq %2, %1, %0" : "=x"(product) : "x"(a), "xm"(b));
#endif
    return product;
  }

  static Row spread(const Row& row, std::size_t place) {
    if constexpr (kWidth == 4) return Row{} + reinterpret_cast<const Word*>(&row)[place];
    if constexpr (kWidth == 2) return Row(_mm256_permutevar_pd(__m256d(row), _mm256_set1_epi64x(2 * place)));
    return row;
  }
  static Row spread(const Row& row) { return kWidth == 2 ? Row(_mm256_movedup_pd(__m256d(row))) : spread(row, 0); }
  static Row down(Row x) {
    if constexpr (kWidth == 2) return Row(_mm256_bsrli_epi128(__m256i(x), 8));
    return Row(_mm256_blend_epi32(_mm256_permute4x64_epi64(__m256i(x), 0b00'11'10'01), __m256i{}, 0b1100'0000));
  }
  static Row up(Row x) {
    if constexpr (kWidth == 2) return Row(_mm256_bslli_epi128(__m256i(x), 8));
    return Row(_mm256_permute4x64_epi64(__m256i(x), 0b10'01'00'11));
  }
};

}  // namespace
}  // namespace convoy::rsa
CONVOY_END_REGION

convoy::rsa::Multiplier convoy::rsa::avx2_multiplier(std::size_t bits, std::size_t numbers) {
  return avx2_multiplier_over<Avx2>(bits, numbers);
}

#endif
