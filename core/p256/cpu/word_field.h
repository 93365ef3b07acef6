// The field of P-256 in four 64-bit words. It has the interface of lane_field.h, with one lane. No branch or address
// here depends on a value.
#pragma once

#include <array>
#include <cstddef>

#include "core/p256/cpu/numbers.h"

namespace convoy::p256 {

// It is below p, in Montgomery's form with R = 2^256.
struct WordElement {
  friend WordElement operator+(WordElement a, const WordElement& b) {
    number::add_mod(a.words, a.words, b.words, kP);
    return a;
  }

  friend WordElement operator-(WordElement a, const WordElement& b) {
    number::subtract_mod(a.words, a.words, b.words, kP);
    return a;
  }

  // -1/p is 1 modulo 2^64, so each of Montgomery's steps adds p times the lowest word. That cancels the word, and
  // leaves its products with 2^96 and with the top word of p.
  [[gnu::noinline]] friend WordElement operator*(const WordElement& a, const WordElement& b) {
    number::Number<8> product;
    number::multiply(product, a.words, b.words);
    U256 low = {product[0], product[1], product[2], product[3]};
#pragma GCC unroll 4
    for (int step = 0; step < 4; ++step) {
      const number::DoubleWord top = number::DoubleWord{low[0]} * kP[3];
      const U256 addend = {low[0] << 32, low[0] >> 32, static_cast<Word>(top), static_cast<Word>(top >> 64)};
      number::add(low, U256{low[1], low[2], low[3], 0}, addend);
    }
    // The low half has become at most p, and the high half is below p.
    number::add_mod(low, low, number::Words(product).last(4), kP);
    return {low};
  }

  friend WordElement square(const WordElement& a) { return a * a; }
  friend WordElement twice(const WordElement& a) { return a + a; }

  U256 words;
};

struct WordField {
  using Element = WordElement;
  static constexpr const char* kName = "64-bit words";
  static constexpr std::size_t kLanes = 1;
  static constexpr int kRadixBits = 256;

  // Takes a number below p.
  static void load(Element& out, const std::array<const U256*, kLanes>& values) { out.words = *values[0]; }
  static void store(const std::array<U256*, kLanes>& out, const Element& a) { *out[0] = a.words; }
  static std::array<bool, kLanes> are_zero(const Element& a) { return {number::is_zero(a.words)}; }

  static void negate_where_odd(Element& a, const Word* words) {
    number::select(a.words, number::mask_of(words[0] & 1), (Element{} - a).words, a.words);
  }

  static void three_halves(Element& out, const Element& a) {
    U256 half;
    const Word top = number::add(half, a.words, kP, number::mask_of(a.words[0] & 1));
    for (std::size_t i = 0; i < 4; ++i) half[i] = half[i] >> 1 | (i < 3 ? half[i + 1] : top) << 63;
    out = a + Element{half};
  }
};

}  // namespace convoy::p256
