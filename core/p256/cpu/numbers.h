// The constants of P-256, and the numbers that they are written in.
#pragma once

#include <cstddef>

#include "core/base/number.h"
#include "core/p256/encoding.h"

namespace convoy::p256 {

using number::Word;
using U256 = number::Number<4>;
using Modulus = number::Montgomery<4>;

// p = 2^256 - 2^224 + 2^192 + 2^96 - 1. The curve is y^2 = x^3 - 3x + b modulo p, and has n points.
inline constexpr U256 kP = {0xFFFFFFFFFFFFFFFF, 0x00000000FFFFFFFF, 0, 0xFFFFFFFF00000001};
inline constexpr U256 kN = kP256Order;
inline constexpr U256 kB = {0x3BCE3C3E27D2604B, 0x651D06B0CC53B0F6, 0xB3EBBD55769886BC, 0x5AC635D8AA3A93E7};
inline constexpr Modulus kModP(kP);
inline constexpr Modulus kModN(kN);

inline U256 number_of(const P256Number& bytes) {
  U256 value;
  number::from_big_endian(value, bytes);
  return value;
}

inline unsigned bit_length_var(const U256& a) {
  unsigned words = 4;
  while (words > 1 && a[words - 1] == 0) --words;
  return 64 * words - static_cast<unsigned>(std::countl_zero(a[words - 1]));
}

// Whether r + n is below p, so that two values of x are r modulo n. About one r in 2^129 is so small.
inline bool has_second_x(const U256& r) {
  U256 gap;
  number::subtract(gap, kP, kN);
  return number::is_below(r, gap);
}

// 2^exponent modulo a number above 2^255.
consteval U256 power_of_two(int exponent, const U256& modulus) {
  U256 power = {1};
  for (int i = 0; i < exponent; ++i) {
    U256 doubled = {}, reduced = {};
    bool borrow = false;
    for (std::size_t word = 0; word < 4; ++word) {
      doubled[word] = power[word] << 1 | (word > 0 ? power[word - 1] >> 63 : 0);
      reduced[word] = doubled[word] - modulus[word] - Word{borrow};
      borrow = doubled[word] < modulus[word] || (doubled[word] == modulus[word] && borrow);
    }
    power = power[3] >> 63 == 1 || !borrow ? reduced : doubled;
  }
  return power;
}

}  // namespace convoy::p256
