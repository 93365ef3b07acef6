// The field of P-256 with an element on each vector lane. Instruction sets differ only in their multiplier. No branch
// or address here depends on a value.
#pragma once

#include <array>
#include <cstddef>

#include "core/p256/cpu/expressions.h"
#include "core/p256/cpu/limbs.h"
#include "core/p256/cpu/numbers.h"

namespace convoy::p256 {

// It is in Montgomery's form, with R = 2^(kLimbs * kLimbBits), and may be negative or above p. Products are carried.
// Each multiplier limits its factors, and test/core/p256/bounds_test.cpp proves that every formula keeps to that.
template <class Multiplier>
struct LaneElement : Multiplier::Number {
  using Element = LaneElement;
  using Lanes = typename Multiplier::Lanes;
  using Number = typename Multiplier::Number;
  static constexpr bool kHasSums = false;

  LaneElement() = default;

  template <Limbwise A>
  [[gnu::always_inline]] LaneElement(const A& a) {
    *this = a;
  }
  template <AnyProduct A>
  LaneElement(A product) {
    *this = product;
  }
  template <class A, class B>
  LaneElement(ProductMinus<A, B> difference) {
    *this = difference;
  }

  template <Limbwise A>
  [[gnu::always_inline]] LaneElement& operator=(const A& a) {
    if constexpr (A::kHasSums && Multiplier::kCarriesEverySum) {
      assign_carried(a);
    } else {
      this->read(a);
    }
    return *this;
  }
  template <AnyProduct A>
  LaneElement& operator=(A product) {
    Multiplier::compute(*this, product, Nothing{});
    return *this;
  }
  template <class A, class B>
  LaneElement& operator=(ProductMinus<A, B> difference) {
    Multiplier::compute(*this, difference.minuend, difference.subtrahend);
    return *this;
  }

  template <Limbwise A>
  [[gnu::always_inline]] void assign_carried(const A& a) {
    Number sum;
    sum.read(a);
    sum.carry();
    assign(sum);
  }

  [[gnu::always_inline]] void assign(const Number& number) {
#pragma GCC unroll 9
    for (std::size_t i = 0; i <= Number::kTop; ++i) this->limbs[i] = number.limbs[i];
  }

  [[gnu::always_inline]] auto limb(std::size_t i) const { return this->limbs[i]; }

  friend Product<Element> operator*(const Element& a, const Element& b) { return {a, b}; }
  friend Square<Element> square(const Element& a) { return {a}; }
};

// For a sum that would be too large a factor for some multiplier.
template <Limbwise A>
[[gnu::always_inline]] inline typename A::Element carried(const A& a) {
  typename A::Element out;
  out.assign_carried(a);
  return out;
}

template <class Multiplier>
class LaneField {
  using Number = typename Multiplier::Number;

 public:
  using Lanes = typename Multiplier::Lanes;
  using Element = LaneElement<Multiplier>;
  static constexpr const char* kName = Lanes::kName;
  static constexpr std::size_t kLanes = Lanes::kLanes;
  static constexpr int kLimbBits = Multiplier::kLimbBits;
  static constexpr int kRadixBits = Multiplier::kLimbs * kLimbBits;

  // Takes any 256-bit numbers.
  [[gnu::always_inline]] static void load(Element& out, const std::array<const U256*, kLanes>& values) {
    Lanes::template unpack<kLimbBits>(out.limbs, values);
  }

  // Gives the residues below p. The second fold adds p where the first left a negative number.
  [[gnu::noinline]] static void store(const std::array<U256*, kLanes>& out, const Element& a) {
    Number residue;
    shrink(residue, a);
    residue.fold();
    residue.carry();
    Lanes::template pack<kLimbBits>(out, residue.limbs);
  }

  // Whether each lane is 0 modulo p.
  [[gnu::noinline]] static std::array<bool, kLanes> are_zero(const Element& a) {
    Number small;
    shrink(small, a);
    return Lanes::template are_zero<kLimbBits>(small.limbs);
  }

  // Negates a carried element in the lanes whose word is odd. As in two's complement, it flips the bits and adds 1, so
  // no limb but the top one becomes negative.
  [[gnu::always_inline]] static void negate_where_odd(Element& a, const Word* words) {
    const auto signs = Lanes::odd_lanes(words);
#pragma GCC unroll 9
    for (std::size_t i = 0; i <= Number::kTop; ++i) {
      a.limbs[i] = Lanes::flip(a.limbs[i], signs, i < Number::kTop ? (std::int64_t{1} << kLimbBits) - 1 : -1);
    }
    a.limbs[0] = a.limbs[0] - signs;
    if constexpr (Multiplier::kCarriesEverySum) a.carry();
  }

  [[gnu::always_inline]] static void three_halves(Element& out, const Element& a) { Multiplier::three_halves(out, a); }

 private:
  // Brings the element between -p and p, carried. A fold leaves it in [-2^240, 2^256 - 2^240), apart from less than
  // 2^235: the lower limbs' carries, and 2^224 for each p that was subtracted.
  [[gnu::always_inline]] static void shrink(Number& out, const Element& a) {
    out.read(a);
    out.fold(std::int64_t{1} << (Number::kTopBits - 16));
    out.carry();
  }
};

}  // namespace convoy::p256
