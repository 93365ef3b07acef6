// A number in nine limbs of 29 bits, as one vector lane holds it, and its way back to 64-bit words.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/p256/cpu/numbers.h"

namespace convoy::p256 {

inline constexpr std::size_t kLimbs = 9;
inline constexpr int kLimbBits = 29;
inline constexpr std::int32_t kLimbMask = (1 << kLimbBits) - 1;

// The residue below p of a number whose first eight limbs are in [0, 2^29). The last is any signed 32-bit number.
// Limb i is limbs[i * stride].
[[gnu::always_inline]] inline U256 residue_of_limbs(const std::int32_t* limbs, std::size_t stride) {
  const auto limb = [&](std::size_t i) { return static_cast<Word>(limbs[i * stride]); };
  U256 low = {limb(0) | limb(1) << 29 | limb(2) << 58, limb(2) >> 6 | limb(3) << 23 | limb(4) << 52,
              limb(4) >> 12 | limb(5) << 17 | limb(6) << 46, limb(6) >> 18 | limb(7) << 11 | limb(8) << 40};

  // Takes away p times the part above 2^256, which seldom leaves anything to do. What that adds to the lower part is
  // high * (2^256 - p), and has the sign of `high`.
  const std::int64_t high = limbs[8 * stride] >> 24;
  const Word magnitude = static_cast<Word>(high < 0 ? -high : high);
  const Word sign = static_cast<Word>(high >> 63);
  const Word borrowed = 0 - Word{high != 0};
  const U256 addend = {magnitude ^ sign, (0 - (magnitude << 32)) ^ sign, borrowed ^ sign,
                       ((magnitude << 32) - magnitude + borrowed) ^ sign};
  Word carry = sign & 1;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) low[i] = number::add_with_carry(low[i], addend[i], carry);
  if (carry + sign == 0 && low[3] < kP[3]) return {low[0], low[1], low[2], low[3]};
  return reduced({low[0], low[1], low[2], low[3]}, static_cast<std::int64_t>(carry + sign), kP);
}

}  // namespace convoy::p256
