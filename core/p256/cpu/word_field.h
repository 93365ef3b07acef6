// The field of P-256 in four 64-bit words. It has the interface of lane_field.h, with one lane.
#pragma once

#include <array>
#include <cstddef>

#include "core/p256/cpu/curve.h"

namespace convoy::p256 {

// Every function takes and gives values below p, in Montgomery's form with R = 2^256. The output may be any input.
struct WordField {
  static constexpr const char* kName = "64-bit words";
  static constexpr std::size_t kLanes = 1;
  static constexpr int kRadixBits = 256;
  using Element = U256;

  static void load(Element& out, const std::array<const U256*, kLanes>& values) { out = *values[0]; }
  static void store(const std::array<U256*, kLanes>& out, const Element& a, std::size_t /*lanes*/) { *out[0] = a; }

  static void take_signs(Element& a, const Term* terms) {
    Element negative;
    subtract(negative, {}, a);
    number::select(a, number::mask_of(Word{terms->is_negative()}), negative, a);
  }

  static void add(Element& out, const Element& a, const Element& b) { number::add_mod(out, a, b, kP); }
  static void subtract(Element& out, const Element& a, const Element& b) { number::subtract_mod(out, a, b, kP); }

  static void three_halves(Element& out, const Element& a) {
    Element half;
    const Word top = number::add(half, a, kP, number::mask_of(a[0] & 1));
    for (std::size_t i = 0; i < 4; ++i) half[i] = half[i] >> 1 | (i < 3 ? half[i + 1] : top) << 63;
    add(out, a, half);
  }

  // -1/p is 1 modulo 2^64, so each of Montgomery's steps adds p times the lowest word. That cancels the word, and
  // leaves its products with 2^96 and with the top word of p.
  [[gnu::noinline]] static void multiply(Element& out, const Element& a, const Element& b) {
    number::Number<8> product;
    number::multiply(product, a, b);
    Element low = {product[0], product[1], product[2], product[3]};
#pragma GCC unroll 4
    for (int step = 0; step < 4; ++step) {
      const number::DoubleWord top = number::DoubleWord{low[0]} * kP[3];
      const Element addend = {low[0] << 32, low[0] >> 32, static_cast<Word>(top), static_cast<Word>(top >> 64)};
      number::add(low, Element{low[1], low[2], low[3], 0}, addend);
    }
    // The low half has become at most p, and the high half is below p.
    number::add_mod(low, low, number::Words(product).last(4), kP);
    out = low;
  }

  static void square(Element& out, const Element& a) { multiply(out, a, a); }

  static void multiply_minus(Element& out, const Element& a, const Element& b, const Element& c) {
    Element product;
    multiply(product, a, b);
    subtract(out, product, c);
  }

  static void square_minus(Element& out, const Element& a, const Element& c) { multiply_minus(out, a, a, c); }

  static void multiply_minus_product(Element& out, const Element& a, const Element& b, const Element& c,
                                     const Element& d) {
    Element product;
    multiply(product, c, d);
    multiply_minus(out, a, b, product);
  }

  static void multiply_minus_square(Element& out, const Element& a, const Element& b, const Element& c) {
    multiply_minus_product(out, a, b, c, c);
  }
};

}  // namespace convoy::p256
