// Writes a scalar in odd signed digits of any widths. None is 0, so every lane has a point to add at every step. No
// branch or address here depends on the scalar.
#pragma once

#include <cstddef>
#include <cstring>

#include "core/p256/cpu/numbers.h"

namespace convoy::p256 {

// A row of a table holds 1, 3, 5 ... 2^width - 1 times its digit's place value.
constexpr std::size_t row_size(unsigned width) { return std::size_t{1} << (width - 1); }

// Whichever of a scalar below n and its negative is odd. For 0 that is n.
inline U256 odd_of(const U256& scalar) {
  U256 odd;
  number::subtract(odd, kN, scalar);
  number::select(odd, number::mask_of(scalar[0] & 1), scalar, odd);
  return odd;
}

// An odd k below 2^bits is the sum of +2^i or -2^i for each i below `bits`, by the bits of (k - 1) / 2 + 2^(bits - 1).
// Any run of those bits is then an odd digit, whose sign is the run's top bit.
class OddDigits {
 public:
  // The digit is 2 * index + 1, or its negative.
  struct Digit {
    Word index;
    Word is_negative;  // 0 or 1.
  };

  OddDigits() = default;

  // odd_of(scalar) is below 2^bits.
  explicit OddDigits(const U256& scalar, unsigned bits = 256) : is_even_(~scalar[0] & 1) {
    const U256 odd = odd_of(scalar);
    signs_ = {odd[0] >> 1 | odd[1] << 63, odd[1] >> 1 | odd[2] << 63, odd[2] >> 1 | odd[3] << 63, odd[3] >> 1, 0};
    signs_[(bits - 1) / 64] |= Word{1} << (bits - 1) % 64;
  }

  Digit at(unsigned position, unsigned width) const {
    Word bits = 0;
    std::memcpy(&bits, reinterpret_cast<const char*>(&signs_) + position / 8, sizeof bits);
    bits >>= position % 8;
    const Word is_negative = ~bits >> (width - 1) & 1;
    return {(bits ^ (0 - is_negative)) & (row_size(width) - 1), is_negative ^ is_even_};
  }

 private:
  number::Number<5> signs_;
  Word is_even_;
};

}  // namespace convoy::p256
