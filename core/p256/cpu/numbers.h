// The constants of P-256, and arithmetic modulo its prime and its order. All of it may take variable time, since
// verification has no secrets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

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

// low + high * 2^256, brought below a modulus above 2^255. Takes a step for each unit of `high`.
[[gnu::noinline]] inline U256 reduced(U256 low, std::int64_t high, const U256& modulus) {
  while (high < 0) high += static_cast<std::int64_t>(number::add(low, low, modulus));
  while (high > 0 || !number::is_below(low, modulus)) {
    high -= static_cast<std::int64_t>(number::subtract(low, low, modulus));
  }
  return low;
}

// numerator / value modulo a prime above 2^255. Both are below it, and the value is not 0.
U256 divide(const U256& numerator, const U256& value, const Modulus& prime);

// Replaces each of one or more such values by numerator / value, for the price of one division. `scratch` is
// as long as `values`.
void divide_all(const U256& numerator, std::span<U256> values, const Modulus& prime, U256* scratch);

}  // namespace convoy::p256
