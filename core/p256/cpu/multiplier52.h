// Montgomery's multiplication modulo p in five limbs of 52 bits, for lanes that have AVX-512 IFMA.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/p256/cpu/limbs.h"

namespace convoy::p256 {

// The instructions read only 52 bits of a limb, so factors must be carried, and below 2^260 in magnitude. That is about
// 16p, and so a product of factors below a p and b p lies within a b / 16 times p of [0, p).
//
// They also read a negative top limb as 2^52 more than it is. Subtracting the other factor, one column up, mends that.
template <class SomeLanes>
class Multiplier52 {
 public:
  using Lanes = SomeLanes;
  static constexpr std::size_t kLimbs = 5;
  static constexpr int kLimbBits = 52;
  static constexpr bool kCarriesEverySum = true;
  using Number = Limbs<Lanes, kLimbs, kLimbBits>;

  // minuend - subtrahend, where products are divided by R. A subtrahend that has sums is folded first, which is all
  // that it takes to keep the formulas' values from growing.
  template <class Element, class Minuend, class Subtrahend>
  static void compute(Element& out, Minuend minuend, const Subtrahend& subtrahend) {
    Number less = {}, multiples = {}, result = {};
    if constexpr (Limbwise<Subtrahend>) {
      less.read(subtrahend);
      if constexpr (Subtrahend::kHasSums) less.fold();
    }
    Limb carry = Lanes::limb(0);
#pragma GCC unroll 10
    for (int k = 0; k < 2 * kCount; ++k) {
      auto [first, second] = column(minuend, k);
      if constexpr (AnyProduct<Subtrahend>) {
        const Column other = column(subtrahend, k);
        second = second - (other.first + other.second);
      } else if constexpr (Limbwise<Subtrahend>) {
        if (k >= kCount) second = second - less.limbs[k - kCount];
      }
      // The term that is ready last is added last: the reduction's while that goes on, and then the carry.
      const Limb reduced = add_reduction(first, multiples, k);
      const Limb sum = k <= kCount ? reduced + Lanes::opaque(second + carry) : Lanes::opaque(reduced + second) + carry;
      if (k < kCount) {
        multiples.limbs[k] = sum;
      } else {
        result.limbs[k - kCount] = k < 2 * kCount - 1 ? Number::low_bits(sum, kLimbBits) : sum;
      }
      if (k < 2 * kCount - 1) carry = sum >> kLimbBits;
    }
    out.assign(result);
  }

  // Half of an odd number is half of the even one below it, and (p + 1) / 2.
  template <class Element>
  [[gnu::always_inline]] static void three_halves(Element& out, const Element& a) {
    Number sum;
#pragma GCC unroll 5
    for (int i = 0; i < kCount; ++i) sum.limbs[i] = a.limbs[i] + (a.limbs[i] >> 1);
#pragma GCC unroll 4
    for (int i = 1; i < kCount; ++i) sum.add_at(i * kLimbBits - 1, Number::low_bits(a.limbs[i], 1));
    const Limb is_odd = Number::low_bits(a.limbs[0], 1);
    sum.add_at(255, is_odd);
    sum.subtract_at(223, is_odd);
    sum.add_at(191, is_odd);
    sum.add_at(95, is_odd);
    sum.carry();
    out.assign(sum);
  }

 private:
  using Limb = typename Lanes::Limb;
  static constexpr int kCount = kLimbs;
  static constexpr int kTop = kCount - 1;

  // A column is summed in two parts, since each instruction waits for the one before it in its own part.
  struct Column {
    Limb first, second;
  };

  static constexpr bool is_limb(int i) { return i >= 0 && i < kCount; }

  // Adds the high half of the product of limb i of a and limb j of b, with their signs.
  [[gnu::always_inline]] static Limb add_high(Limb sum, const Number& a, int i, const Number& b, int j) {
    if (i == kTop && j == kTop) return Lanes::add_signed_high(sum, a.limbs[i], b.limbs[j]);
    if (i == kTop) sum = Lanes::subtract_where_negative(sum, a.limbs[i], b.limbs[j]);
    if (j == kTop) sum = Lanes::subtract_where_negative(sum, b.limbs[j], a.limbs[i]);
    return Lanes::add_high(sum, a.limbs[i], b.limbs[j]);
  }

  template <class Element>
  [[gnu::always_inline]] static Column column(Product<Element> product, int k) {
    const auto& [a, b] = product;
    Limb lows = Lanes::limb(0), highs = lows;
#pragma GCC unroll 5
    for (int i = 0; i < kCount; ++i) {
      if (is_limb(k - i)) lows = Lanes::add_low(lows, a.limbs[i], b.limbs[k - i]);
      if (is_limb(k - 1 - i)) highs = add_high(highs, a, i, b, k - 1 - i);
    }
    return {lows, highs};
  }

  template <class Element>
  [[gnu::always_inline]] static Column column(Square<Element> square, int k) {
    const Element& a = square.a;
    const Limb zero = Lanes::limb(0), middle = a.limbs[k / 2];
    Limb mixed = zero;
#pragma GCC unroll 5
    for (int i = 0; i < kCount; ++i) {
      if (is_limb(k - i) && i < k - i) mixed = Lanes::add_low(mixed, a.limbs[i], a.limbs[k - i]);
      if (is_limb(k - 1 - i) && i < k - 1 - i) mixed = add_high(mixed, a, i, a, k - 1 - i);
    }
    return {k % 2 == 0 ? Lanes::add_low(zero, middle, middle) : add_high(zero, a, k / 2, a, k / 2), mixed + mixed};
  }

  // What Montgomery's steps put in column k. -1/p is 1 modulo 2^52, so step i adds p times the low bits of column i,
  // which is multiples.limbs[i]. The -1 in p cancels those bits, and p + 1 has only three limbs that are not 0.
  [[gnu::always_inline]] static Limb add_reduction(Limb sum, const Number& multiples, int k) {
    constexpr std::int64_t kOne = 1;
    constexpr std::int64_t kPPlusOne[kCount] = {0, kOne << 44, 0, kOne << 36, (kOne << 48) - (kOne << 16)};
#pragma GCC unroll 5
    for (int i = 0; i < kCount; ++i) {
      const int j = k - i;
      if (is_limb(j - 1) && kPPlusOne[j - 1] != 0) {
        sum = Lanes::add_high(sum, multiples.limbs[i], Lanes::limb(kPPlusOne[j - 1]));
      }
      if (is_limb(j) && kPPlusOne[j] != 0) sum = Lanes::add_low(sum, multiples.limbs[i], Lanes::limb(kPPlusOne[j]));
    }
    return sum;
  }
};

}  // namespace convoy::p256
