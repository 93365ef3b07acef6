// The seam to Intel's crypto_mb, which computes eight things at once with AVX-512 IFMA. Its conventions end here. All
// of this takes any number of operations, and needs a worker thread's stack.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/vector/number.h"

namespace convoy::vector {

inline constexpr std::size_t kLanes = 8;

// Moduli are 1,024, 2,048, 3,072 or 4,096 bits long.
inline constexpr std::size_t kLaneWordStep = 16;
inline constexpr std::size_t kMostLaneWords = 64;

// The deepest of these calls takes 31 KB. (The functions of crypto_mb that take BIGNUMs need several times that.)
inline constexpr std::size_t kLaneStackBytes = 48 << 10;

// Whether this processor can run the rest.
bool has_lanes();

struct Power {
  Word* value;  // Below the modulus. Replaced by its power, which may be the modulus itself in place of 0.
  const Word* exponent;
  const Word* modulus;  // Odd, with one of its top two bits set. See `widened`.
};

// An odd multiple of an odd modulus that suits the lanes, which divide by zero if a modulus leaves their top digit
// empty. A power modulo the multiple is also one modulo the original. Timing depends on the modulus's length in bits.
template <std::size_t kWords>
Number<kWords> widened(Number<kWords> modulus) {
  std::size_t top = kWords - 1;
  while (modulus[top] == 0) --top;
  const std::size_t room = 64 * (kWords - 1 - top) + std::countl_zero(modulus[top]);
  if (room < 2) return modulus;
  Number<kWords> factor{1};
  factor[(room - 1) / 64] |= Word{1} << (room - 1) % 64;
  return resized<kWords>(product(modulus, factor));
}

class Exponentiator {
 public:
  // Values and moduli are `words` long. Constant time, but exponents of up to 64 bits count as public. Throws if
  // crypto_mb reports an error.
  void raise(std::span<const Power> powers, std::size_t words, std::size_t exponent_bits);

  // For a few moduli, such as some with long runs of equal bits, crypto_mb miscalculates its Montgomery constant, and
  // then gets every power wrong without saying so. This finds whether each of up to kLanes moduli is safe.
  std::array<bool, kLanes> try_moduli(std::span<const Word* const> moduli, std::size_t words);

  // Wipes crypto_mb's working memory, apart from the stack.
  void wipe();

 private:
  void raise_group(std::span<const Power> group, std::size_t words, std::size_t exponent_bits);
  std::uint8_t* scratch(int size);

  std::vector<std::uint8_t> scratch_;
  std::size_t dirty_ = 0;
};

}  // namespace convoy::vector
