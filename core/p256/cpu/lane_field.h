// The field of P-256 on vector lanes that multiply 32 bits by 32. It is only templates, and must stay so: a file
// includes it under the instruction set that it wants, and nothing compiled that way may be shared with other files.
#pragma once

#include "core/p256/cpu/curve.h"
#include "core/p256/cpu/limbs.h"

namespace convoy::p256 {

// An element is nine signed limbs of 29 bits, in Montgomery's form with R = 2^261, and is not kept below p. It is
// *carried* if its first eight limbs are in [0, 2^29), as they are after `load` and every multiplication. Sums and
// differences are not carried. The products in a column must total under 2^63 in magnitude, which is room for three
// products of carried elements. test/core/p256/bounds_test.cpp proves that every use keeps to this, with intervals as
// `Simd`.
//
// `Simd` has two types: a Limb is a signed 32-bit number in each lane, and a Wide is a 64-bit one. avx2_curve.cpp
// describes its functions. In every function here, the output may be any input.
template <class Simd>
class LaneField {
  using Limb = typename Simd::Limb;
  using Wide = typename Simd::Wide;

 public:
  static constexpr const char* kName = Simd::kName;
  static constexpr std::size_t kLanes = Simd::kLanes;
  static constexpr int kRadixBits = kLimbs * kLimbBits;

  struct alignas(32) Element {
    Limb limbs[kLimbs];
  };

  // Takes any 256-bit numbers.
  [[gnu::always_inline]] static void load(Element& out, const std::array<const U256*, kLanes>& values) {
    Wide words[4];
    Simd::load_words(words, values);
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      const int word = i * kLimbBits / 64, shift = i * kLimbBits % 64;
      out.limbs[i] = Simd::low_limb(shift + kLimbBits > 64 ? Simd::funnel(words[word], words[word + 1], shift)
                                                           : Simd::shift_right(words[word], shift));
    }
    out.limbs[8] = Simd::narrow(Simd::shift_right(words[3], 40), 0);
  }

  // Gives the first lanes of a carried element, below p.
  [[gnu::noinline]] static void store(const std::array<U256*, kLanes>& out, const Element& a, std::size_t lanes) {
    constexpr std::size_t kStride = 2 * kLanes;
    alignas(32) std::int32_t limbs[kLimbs * kStride];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) Simd::store_carried(&limbs[i * kStride], a.limbs[i]);
    Simd::store(&limbs[8 * kStride], a.limbs[8]);
    for (std::size_t lane = 0; lane < lanes; ++lane) *out[lane] = residue_of_limbs(&limbs[2 * lane], kStride);
  }

  // Negates a carried element in the lanes whose terms are negative. As in two's complement, it flips the bits and adds
  // 1, so the first eight limbs stay in [0, 2^29].
  [[gnu::always_inline]] static void take_signs(Element& a, const Term* terms) {
    const Limb signs = Simd::signs(terms);
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) a.limbs[i] = Simd::flip(a.limbs[i], signs, i < 8 ? kLimbMask : -1);
    a.limbs[0] = Simd::subtract_limbs(a.limbs[0], signs);
  }

  // Gives each lane what the lane so far from it holds.
  template <std::size_t kDistance>
  [[gnu::always_inline]] static void swap_lanes(Element& out, const Element& a) {
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) out.limbs[i] = Simd::template swap_lanes<kDistance>(a.limbs[i]);
  }

  [[gnu::always_inline]] static void add(Element& out, const Element& a, const Element& b) {
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) out.limbs[i] = Simd::add_limbs(a.limbs[i], b.limbs[i]);
  }

  [[gnu::always_inline]] static void subtract(Element& out, const Element& a, const Element& b) {
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) out.limbs[i] = Simd::subtract_limbs(a.limbs[i], b.limbs[i]);
  }

  // a * 3 * 2^28 / 2^29, by one of Montgomery's steps.
  [[gnu::always_inline]] static void three_halves(Element& out, const Element& a) {
    Columns columns;
    const Limb factor = Simd::limb(3 << (kLimbBits - 1));
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) columns.start(i, Simd::multiply(a.limbs[i], factor));
    columns.reduce(0);
    columns.carry_into(out, 1);
  }

  [[gnu::noinline]] static void multiply(Element& out, const Element& a, const Element& b) {
    Columns columns;
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) columns.add_product_row(i, a, b).reduce(i);
    columns.carry_into(out, kLimbs);
  }

  [[gnu::noinline]] static void square(Element& out, const Element& a) {
    Columns columns;
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) columns.add_square_row(i, a).reduce(i);
    columns.carry_into(out, kLimbs);
  }

  // The rest save a reduction or a carrying, by subtracting within the columns.

  // a * b - c.
  [[gnu::noinline]] static void multiply_minus(Element& out, const Element& a, const Element& b, const Element& c) {
    Columns columns;
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) columns.add_product_row(i, a, b).reduce(i);
    columns.carry_into(out, kLimbs, &c);
  }

  // a^2 - c.
  [[gnu::noinline]] static void square_minus(Element& out, const Element& a, const Element& c) {
    Columns columns;
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) columns.add_square_row(i, a).reduce(i);
    columns.carry_into(out, kLimbs, &c);
  }

  // a * b - c * d.
  [[gnu::noinline]] static void multiply_minus_product(Element& out, const Element& a, const Element& b,
                                                       const Element& c, const Element& d) {
    Columns columns;
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) columns.add_product_row(i, a, b).subtract_product_row(i, c, d).reduce(i);
    columns.carry_into(out, kLimbs);
  }

  // a * b - c^2.
  [[gnu::noinline]] static void multiply_minus_square(Element& out, const Element& a, const Element& b,
                                                      const Element& c) {
    Columns columns;
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) columns.add_product_row(i, a, b).subtract_square_row(i, c).reduce(i);
    columns.carry_into(out, kLimbs);
  }

 private:
  // The columns of a long multiplication. Nine are open at a time, and so they stay in registers. AVX2 cannot shift a
  // signed 64-bit number, so each column is made positive with 2^63, which its carry passes on as 2^34.
  class Columns {
   public:
    [[gnu::always_inline]] void start(std::size_t column, Wide product) {
      sums_[column] = Simd::wide(column == 0 ? kBias : kBias - kCarriedBias);
      add(column, product);
    }

    // Row i is the products with limb i of the first factor. It is the first to reach column i + 8.
    [[gnu::always_inline]] Columns& add_product_row(std::size_t i, const Element& a, const Element& b) {
      Simd::forget_loads();
      const Limb limb = a.limbs[i];
#pragma GCC unroll 9
      for (std::size_t j = 0; j < kLimbs; ++j) add_or_start(i, j, Simd::multiply(limb, b.limbs[j]));
      return *this;
    }

    [[gnu::always_inline]] Columns& add_square_row(std::size_t i, const Element& a) {
      Simd::forget_loads();
      const Limb limb = a.limbs[i], twice = i < 8 ? Simd::add_limbs(limb, limb) : limb;
      add_or_start(i, i, Simd::multiply(limb, limb));
#pragma GCC unroll 8
      for (std::size_t j = i + 1; j < kLimbs; ++j) add_or_start(i, j, Simd::multiply(twice, a.limbs[j]));
      return *this;
    }

    [[gnu::always_inline]] Columns& subtract_product_row(std::size_t i, const Element& a, const Element& b) {
      const Limb limb = a.limbs[i];
#pragma GCC unroll 9
      for (std::size_t j = 0; j < kLimbs; ++j) subtract(i + j, Simd::multiply(limb, b.limbs[j]));
      return *this;
    }

    [[gnu::always_inline]] Columns& subtract_square_row(std::size_t i, const Element& a) {
      const Limb limb = a.limbs[i], twice = i < 8 ? Simd::add_limbs(limb, limb) : limb;
      subtract(2 * i, Simd::multiply(limb, limb));
#pragma GCC unroll 8
      for (std::size_t j = i + 1; j < kLimbs; ++j) subtract(i + j, Simd::multiply(twice, a.limbs[j]));
      return *this;
    }

    // Montgomery's step. -1/p is 1 modulo 2^29, so it adds p times the column's low bits. The -1 in p cancels them, and
    // the other four powers of two in p fall into later columns.
    [[gnu::always_inline]] void reduce(std::size_t i) {
      const Wide low = Simd::low_bits(sums_[i]);
      add(i + 1, Simd::carry(sums_[i]));
      add(i + 3, Simd::shift_left(low, 96 - 3 * kLimbBits));
      add(i + 6, Simd::shift_left(low, 192 - 6 * kLimbBits));
      subtract(i + 7, Simd::shift_left(low, 224 - 7 * kLimbBits));
      add(i + 8, Simd::shift_left(low, 256 - 8 * kLimbBits));
    }

    // Makes a carried element of the eight columns from `first`, less the subtrahend if there is one.
    [[gnu::always_inline]] void carry_into(Element& out, std::size_t first, const Element* subtrahend = nullptr) {
      const Limb one = Simd::limb(1);
      Wide carry = Simd::wide(0);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < 8; ++i) {
        if (subtrahend) subtract(first + i, Simd::multiply(subtrahend->limbs[i], one));
        const Wide sum = i == 0 ? sums_[first] : Simd::add(sums_[first + i], carry);
        out.limbs[i] = Simd::low_limb(sum);
        carry = Simd::carry(sum);
      }
      const Limb top = Simd::narrow(carry, kCarriedBias);
      out.limbs[8] = subtrahend ? Simd::subtract_limbs(top, subtrahend->limbs[8]) : top;
    }

   private:
    static constexpr std::uint64_t kBias = std::uint64_t{1} << 63;
    static constexpr std::uint64_t kCarriedBias = kBias >> kLimbBits;

    [[gnu::always_inline]] void add(std::size_t column, Wide term) {
      sums_[column] = Simd::pinned(Simd::add(sums_[column], term));
    }
    [[gnu::always_inline]] void subtract(std::size_t column, Wide term) {
      sums_[column] = Simd::pinned(Simd::subtract(sums_[column], term));
    }
    [[gnu::always_inline]] void add_or_start(std::size_t i, std::size_t j, Wide product) {
      i == 0 || j == 8 ? start(i + j, product) : add(i + j, product);
    }

    Wide sums_[2 * kLimbs - 1];
  };
};

}  // namespace convoy::p256
