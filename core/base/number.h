// The host's arithmetic on unsigned numbers of 64-bit words, least significant first. Timing depends on lengths alone,
// which BIGNUM does not promise. The functions take spans, and unroll when they are given a short Number. Unless one
// says otherwise, its operands are of one length, and its output may be one of its inputs.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "core/base/bytes.h"

namespace convoy::number {

static_assert(std::endian::native == std::endian::little, "numbers change their width of digit as they lie in memory");

using Word = std::uint64_t;
using DoubleWord = __uint128_t;
using Words = std::span<const Word>;
using MutableWords = std::span<Word>;

template <std::size_t kWords>
using Number = std::array<Word, kWords>;

// Single words. Carries and borrows are 0 or 1.

// All ones for 1, and 0 for 0. The compiler cannot see through it, so it cannot turn the mask back into a branch.
inline Word mask_of(Word bit) {
  Word mask = 0 - bit;
  asm("" : "+r"(mask));
  return mask;
}

inline Word add_with_carry(Word a, Word b, Word& carry) {
#ifdef __x86_64__  // GCC makes a chain of `adc` from nothing else.
  unsigned long long sum = 0;
  carry = __builtin_ia32_addcarryx_u64(static_cast<unsigned char>(carry), a, b, &sum);
#else
  const DoubleWord sum = DoubleWord{a} + b + carry;
  carry = static_cast<Word>(sum >> 64);
#endif
  return static_cast<Word>(sum);
}

inline Word subtract_with_borrow(Word a, Word b, Word& borrow) {
#if defined(__x86_64__) && !defined(__clang__)
  unsigned long long difference = 0;
  borrow = __builtin_ia32_sbb_u64(static_cast<unsigned char>(borrow), a, b, &difference);
#else
  const DoubleWord difference = DoubleWord{a} - b - borrow;
  borrow = static_cast<Word>(difference >> 64) & 1;
#endif
  return static_cast<Word>(difference);
}

// Returns the low word of a * b + addend + high, which cannot overflow, and leaves the high word in `high`.
inline Word multiply_add(Word a, Word b, Word addend, Word& high) {
  const DoubleWord sum = DoubleWord{a} * b + addend + high;
  high = static_cast<Word>(sum >> 64);
  return static_cast<Word>(sum);
}

// Conversions. `Digits` is any contiguous range of unsigned integers, such as a device's 32-bit limbs.

// Copies a number to another length or width of digit. What does not fit is dropped. The two must not overlap.
template <class OutDigits, class Digits>
void copy(OutDigits&& out, const Digits& value) {
  const auto to = std::as_writable_bytes(std::span(out));
  const std::size_t shared = std::min(to.size(), std::span(value).size_bytes());
  std::memcpy(to.data(), std::data(value), shared);
  std::memset(to.data() + shared, 0, to.size() - shared);
}

template <std::size_t kWords, class Digits>
Number<kWords> resized(const Digits& value) {
  Number<kWords> out;
  number::copy(out, value);
  return out;
}

// A word of a big-endian number, or 0 beyond its length.
inline Word word_of_big_endian(Bytes value, std::size_t index) {
  Word word = 0;
  if (8 * index + 8 <= value.size()) {
    std::memcpy(&word, &value[value.size() - 8 * index - 8], 8);
    return __builtin_bswap64(word);
  }
  for (std::size_t i = 0; 8 * index + i < value.size(); ++i) word = word << 8 | value[i];
  return word;
}

// `out` must be a whole number of words, hold the value, and not overlap it.
template <class Digits>
void from_big_endian(Digits&& out, Bytes value) {
  const auto to = std::as_writable_bytes(std::span(out));
#pragma GCC unroll 4
  for (std::size_t i = 0, end = to.size() / 8; i < end; ++i) {
    const Word word = word_of_big_endian(value, i);
    std::memcpy(&to[8 * i], &word, 8);
  }
}

// Writes the lowest out.size() bytes of the value, which must have that many, and not overlap them.
template <class Digits>
void to_big_endian(MutableBytes out, const Digits& value) {
  const Bytes from = bytes_of(std::span(std::data(value), std::size(value)));
  const std::size_t whole = out.size() / 8;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < whole; ++i) {
    const Word swapped = word_of_big_endian(from.subspan(8 * i, 8), 0);
    std::memcpy(&out[out.size() - 8 * i - 8], &swapped, 8);
  }
  for (std::size_t i = 8 * whole; i < out.size(); ++i) out[out.size() - 1 - i] = from[i];
}

// Comparing and choosing.

inline bool is_zero(Words a) {
  Word bits = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0, end = a.size(); i < end; ++i) bits |= a[i];
  return bits == 0;
}

inline bool equal(Words a, Words b) {
  Word differences = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0, end = a.size(); i < end; ++i) differences |= a[i] ^ b[i];
  return differences == 0;
}

inline bool is_below(Words a, Words b) {
  Word borrow = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0, end = a.size(); i < end; ++i) subtract_with_borrow(a[i], b[i], borrow);
  return borrow != 0;
}

// out = a if the mask is all ones, and b if it is 0.
inline void select(MutableWords out, Word mask, Words a, Words b) {
#pragma GCC unroll 4
  for (std::size_t i = 0, end = out.size(); i < end; ++i) out[i] = (a[i] & mask) | (b[i] & ~mask);
}

// Integers.

// out = a + (b & mask), and returns the carry.
inline Word add(MutableWords out, Words a, Words b, Word mask = ~Word{0}) {
  Word carry = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0, end = out.size(); i < end; ++i) out[i] = add_with_carry(a[i], b[i] & mask, carry);
  return carry;
}

// out = a - (b & mask), and returns the borrow.
inline Word subtract(MutableWords out, Words a, Words b, Word mask = ~Word{0}) {
  Word borrow = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0, end = out.size(); i < end; ++i) out[i] = subtract_with_borrow(a[i], b[i] & mask, borrow);
  return borrow;
}

// sum += a * factor, and returns the word that does not fit.
inline Word add_multiple(MutableWords sum, Words a, Word factor) {
  Word high = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0, end = a.size(); i < end; ++i) sum[i] = multiply_add(a[i], factor, sum[i], high);
  return high;
}

// The factors have any lengths. `out` is as long as both together, and overlaps neither.
inline void multiply(MutableWords out, Words a, Words b) {
  std::fill_n(out.begin(), a.size(), 0);
#pragma GCC unroll 4
  for (std::size_t i = 0, end = b.size(); i < end; ++i)
    out[i + a.size()] = add_multiple(out.subspan(i, a.size()), a, b[i]);
}

// Residues.

// Takes the modulus from a value, whose top bit is `carry`, unless the value is the smaller. Returns 1 if it did.
inline Word reduce_once(MutableWords value, Words modulus, Word carry = 0) {
  const Word is_due = carry | static_cast<Word>(!is_below(value, modulus));
  subtract(value, value, modulus, mask_of(is_due));
  return is_due;
}

// These two take and give values below the modulus.
inline void add_mod(MutableWords out, Words a, Words b, Words modulus) { reduce_once(out, modulus, add(out, a, b)); }
inline void subtract_mod(MutableWords out, Words a, Words b, Words modulus) {
  add(out, out, modulus, mask_of(subtract(out, a, b)));
}

// Takes a step for each bit of the quotient, which must fit, and is no longer than the value. The remainder is as long
// as the divisor. Nothing may overlap.
inline void divide(MutableWords quotient, MutableWords remainder, Words value, Words divisor) {
  std::ranges::fill(quotient, 0);
  copy(remainder, value.subspan(quotient.size()));
  for (std::size_t bit = 64 * quotient.size(); bit-- > 0;) {
    const Word carry = add(remainder, remainder, remainder);
    remainder[0] |= value[bit / 64] >> bit % 64 & 1;
    quotient[bit / 64] |= reduce_once(remainder, divisor, carry) << bit % 64;
  }
}

// -1 / odd mod 2^64. An odd number is its own inverse modulo 8, and each of Newton's steps doubles the right bits.
constexpr Word negated_inverse(Word odd) {
  Word inverse = 0 - odd;
  for (int step = 0; step < 5; ++step) inverse *= 2 + odd * inverse;
  return inverse;
}

// For an odd divisor of the quotient's length, and a multiple of it whose quotient fits. Any other value gives
// nonsense. Each word of the quotient is the one that cancels the lowest word that is left. Nothing may overlap.
inline void divide_exactly(MutableWords quotient, Words value, Words divisor) {
  const Word factor = negated_inverse(divisor[0]);
  std::ranges::transform(value.first(quotient.size()), quotient.begin(), [](Word word) { return ~word; });
  for (std::size_t i = 0; i < quotient.size(); ++i) {
    const Word digit = ~quotient[i] * (0 - factor);
    add_multiple(quotient.subspan(i), divisor.first(quotient.size() - i), digit);  // Adds to the complement.
    quotient[i] = digit;
  }
}

// out = value / R modulo an odd number, where R is 2^64 for each of its words. It is below the modulus if the value,
// which is twice as long and is spoilt, is below R times that. `factor` is the negated inverse of the modulus's first
// word.
[[gnu::always_inline]] inline void divide_by_r(MutableWords out, MutableWords value, Words modulus, Word factor) {
  const std::size_t words = modulus.size();
  Word carry = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < words; ++i) {
    const Word high = add_multiple(value.subspan(i, words), modulus, value[i] * factor);
    value[i + words] = add_with_carry(value[i + words], high, carry);
  }
  copy(out, value.last(words));
  reduce_once(out, modulus, carry);
}

// Arithmetic modulo an odd number, with R = 2^(64 * kWords).
template <std::size_t kWords>
class Montgomery {
 public:
  constexpr explicit Montgomery(const Number<kWords>& modulus)
      : modulus_(modulus), factor_(negated_inverse(modulus[0])) {}

  constexpr const Number<kWords>& modulus() const { return modulus_; }

  // value / R. It is below the modulus if the value is below R times that.
  Number<kWords> reduce(Number<2 * kWords> value) const {
    Number<kWords> out;
    divide_by_r(out, value, modulus_, factor_);
    return out;
  }

  // a * b / R, below the modulus if either factor is.
  Number<kWords> multiply(const Number<kWords>& a, const Number<kWords>& b) const {
    Number<2 * kWords> product;
    number::multiply(product, a, b);
    return reduce(product);
  }

 private:
  Number<kWords> modulus_;
  Word factor_;
};

}  // namespace convoy::number
