// Montgomery's multiplication modulo p in nine limbs of 29 bits, for lanes that multiply 32 bits by 32.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/p256/cpu/limbs.h"

namespace convoy::p256 {

// A Limb of the lanes is a signed 32-bit number, and a Wide has 64 bits. Factors need not be carried, but the products
// in a column must total under 2^63 in magnitude. That is room for three products of carried elements.
template <class SomeLanes>
class Multiplier29 {
 public:
  using Lanes = SomeLanes;
  static constexpr std::size_t kLimbs = 9;
  static constexpr int kLimbBits = 29;
  static constexpr bool kCarriesEverySum = false;
  using Number = Limbs<Lanes, kLimbs, kLimbBits>;

  // minuend - subtrahend, where products are divided by R.
  template <class Element, class Minuend, class Subtrahend>
  [[gnu::always_inline]] static void compute(Element& out, Minuend minuend, const Subtrahend& subtrahend) {
    using Operand = std::conditional_t<Limbwise<Subtrahend>, const Element&, Subtrahend>;
    by_rows<Minuend, Operand>(out, minuend, subtrahend);
  }

  // a * 3 * 2^28 / 2^29, by one of Montgomery's steps.
  [[gnu::always_inline]] static void three_halves(Number& out, const Number& a) {
    Columns columns;
    const Limb factor = Lanes::limb(3 << (kLimbBits - 1));
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) columns.start(i, Lanes::multiply(a.limbs[i], factor));
    columns.reduce(0);
    columns.carry_into(out, 1, nullptr);
  }

 private:
  using Limb = typename Lanes::Limb;
  using Wide = typename Lanes::Wide;

  // It stays a call, since formulas that had it inlined would outgrow the processor's cache of instructions.
  template <class Minuend, class Subtrahend>
  [[gnu::noinline]] static void by_rows(Number& out, Minuend minuend, Subtrahend subtrahend) {
    Columns columns;
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) {
      Lanes::forget_loads();
      columns.template take_row<false>(i, minuend);
      if constexpr (AnyProduct<Subtrahend>) columns.template take_row<true>(i, subtrahend);
      columns.reduce(i);
    }
    if constexpr (std::is_reference_v<Subtrahend>) {
      columns.carry_into(out, kLimbs, &subtrahend);
    } else {
      columns.carry_into(out, kLimbs, nullptr);
    }
  }

  // The columns of a long multiplication. Nine are open at a time, and so they stay in registers. AVX2 cannot shift a
  // signed 64-bit number, so each column is made positive with 2^63, which its carry passes on as 2^34.
  class Columns {
   public:
    [[gnu::always_inline]] void start(std::size_t column, Wide product) {
      sums_[column] = Lanes::wide(column == 0 ? kBias : kBias - kCarriedBias);
      add(column, product);
    }

    // Row i is the products with limb i of the first factor.
    template <bool kSubtracts, class Element>
    [[gnu::always_inline]] void take_row(std::size_t i, Product<Element> product) {
      const Limb limb = product.a.limbs[i];
#pragma GCC unroll 9
      for (std::size_t j = 0; j < kLimbs; ++j) take<kSubtracts>(i, j, Lanes::multiply(limb, product.b.limbs[j]));
    }

    template <bool kSubtracts, class Element>
    [[gnu::always_inline]] void take_row(std::size_t i, Square<Element> square) {
      const Limb limb = square.a.limbs[i], doubled = i < 8 ? limb + limb : limb;
      take<kSubtracts>(i, i, Lanes::multiply(limb, limb));
#pragma GCC unroll 8
      for (std::size_t j = i + 1; j < kLimbs; ++j) take<kSubtracts>(i, j, Lanes::multiply(doubled, square.a.limbs[j]));
    }

    // Montgomery's step. -1/p is 1 modulo 2^29, so it adds p times the column's low bits. The -1 in p cancels them, and
    // the other four powers of two in p fall into later columns.
    [[gnu::always_inline]] void reduce(std::size_t i) {
      const Wide low = low_bits(sums_[i]);
      add(i + 1, sums_[i] >> kLimbBits);
      add(i + 3, low << (96 - 3 * kLimbBits));
      add(i + 6, low << (192 - 6 * kLimbBits));
      subtract(i + 7, low << (224 - 7 * kLimbBits));
      add(i + 8, low << (256 - 8 * kLimbBits));
    }

    // Makes a carried number of the eight columns from `first`, less the subtrahend if there is one.
    [[gnu::always_inline]] void carry_into(Number& out, std::size_t first, const Number* subtrahend) {
      const Limb one = Lanes::limb(1);
      Wide carry = Lanes::wide(0);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < 8; ++i) {
        if (subtrahend) subtract(first + i, Lanes::multiply(subtrahend->limbs[i], one));
        const Wide sum = i == 0 ? sums_[first] : sums_[first + i] + carry;
        out.limbs[i] = Lanes::narrow(low_bits(sum), 0);
        carry = sum >> kLimbBits;
      }
      const Limb top = Lanes::narrow(carry, kCarriedBias);
      out.limbs[8] = subtrahend ? top - subtrahend->limbs[8] : top;
    }

   private:
    static constexpr std::uint64_t kBias = std::uint64_t{1} << 63;
    static constexpr std::uint64_t kCarriedBias = kBias >> kLimbBits;

    [[gnu::always_inline]] static Wide low_bits(Wide a) { return a & Lanes::wide((1 << kLimbBits) - 1); }

    [[gnu::always_inline]] void add(std::size_t column, Wide term) {
      sums_[column] = Lanes::pinned(sums_[column] + term);
    }
    [[gnu::always_inline]] void subtract(std::size_t column, Wide term) {
      sums_[column] = Lanes::pinned(sums_[column] - term);
    }

    // The minuend's row i is the first to reach column i + 8.
    template <bool kSubtracts>
    [[gnu::always_inline]] void take(std::size_t i, std::size_t j, Wide product) {
      if constexpr (kSubtracts) {
        subtract(i + j, product);
      } else {
        i == 0 || j == 8 ? start(i + j, product) : add(i + j, product);
      }
    }

    Wide sums_[2 * kLimbs - 1];
  };
};

}  // namespace convoy::p256
