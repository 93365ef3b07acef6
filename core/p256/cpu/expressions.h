// Lets formulas over elements on lanes be written as formulas. Like every template of this folder that takes lanes or a
// field, it may be included in a region of core/base/target_region.h.
//
// An expression refers to its operands, and computes nothing until it is assigned to an element. So it must be used in
// the statement that makes it. An element may be assigned an expression of itself.
#pragma once

#include <cstddef>

namespace convoy::p256 {

// An element, or an expression whose every limb follows from that limb of its operands. It has sums if limbs were added
// or subtracted on the way, so that they are no longer carried.
template <class A>
concept Limbwise = requires {
  A::kHasSums;
};

template <class Of>
struct Zero {
  using Element = Of;
  static constexpr bool kHasSums = false;

  [[gnu::always_inline]] auto limb(std::size_t /*i*/) const { return Element::Lanes::limb(0); }
};

template <class A, class B, bool kSubtracts>
struct Sum {
  using Element = typename A::Element;
  static constexpr bool kHasSums = true;

  [[gnu::always_inline]] auto limb(std::size_t i) const {
    return kSubtracts ? a.limb(i) - b.limb(i) : a.limb(i) + b.limb(i);
  }

  const A& a;
  const B& b;
};

template <Limbwise A, Limbwise B>
Sum<A, B, false> operator+(const A& a, const B& b) {
  return {a, b};
}

template <Limbwise A, Limbwise B>
Sum<A, B, true> operator-(const A& a, const B& b) {
  return {a, b};
}

template <Limbwise A>
Sum<A, A, false> twice(const A& a) {
  return {a, a};
}

// Two lanes whose numbers differ by a power of two, the distance, are a pair: its low lane and its high one. Comments
// write what a pair holds as [low, high], and names as low_high.

template <std::size_t kSide, class A>
struct Side {
  const A& of;
};

template <Limbwise A>
Side<0, A> low(const A& a) {
  return {a};
}

template <Limbwise A>
Side<1, A> high(const A& a) {
  return {a};
}

template <std::size_t kDistance, std::size_t kSideOfA, class A, std::size_t kSideOfB, class B>
struct Pair {
  using Element = typename A::Element;
  static constexpr bool kHasSums = A::kHasSums || B::kHasSums;

  [[gnu::always_inline]] auto limb(std::size_t i) const {
    return Element::Lanes::template pair<kDistance, kSideOfA, kSideOfB>(a.limb(i), b.limb(i));
  }

  const A& a;
  const B& b;
};

// pair(high(a), low(b)) has a's high lanes in its low ones, and b's low lanes in its high ones.
template <std::size_t kDistance = 1, std::size_t kSideOfA, class A, std::size_t kSideOfB, class B>
Pair<kDistance, kSideOfA, A, kSideOfB, B> pair(Side<kSideOfA, A> a, Side<kSideOfB, B> b) {
  return {a.of, b.of};
}

template <std::size_t kDistance = 1, std::size_t kSide, class A>
auto both(Side<kSide, A> a) {
  return pair<kDistance>(a, a);
}

template <std::size_t kDistance = 1, Limbwise A>
auto swapped(const A& a) {
  return pair<kDistance>(high(a), low(a));
}

// A product, and whatever is subtracted from it, take one reduction together.

template <class Element>
struct Product {
  static constexpr bool kIsProduct = true;

  const Element& a;
  const Element& b;
};

template <class Element>
struct Square {
  static constexpr bool kIsProduct = true;

  const Element& a;
};

template <class A>
concept AnyProduct = A::kIsProduct;

struct Nothing {};

template <class Minuend, class Subtrahend>
struct ProductMinus {
  Minuend minuend;
  const Subtrahend& subtrahend;
};

template <AnyProduct Minuend, class Subtrahend>
ProductMinus<Minuend, Subtrahend> operator-(Minuend minuend, const Subtrahend& subtrahend) {
  return {minuend, subtrahend};
}

}  // namespace convoy::p256
