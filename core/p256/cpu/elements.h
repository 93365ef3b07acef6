// Moves numbers on and off a field's lanes, and inverts elements. No branch or address here depends on a value, but for
// what the caller's `divide` does.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>

#include "core/p256/cpu/expressions.h"
#include "core/p256/cpu/numbers.h"

namespace convoy::p256 {

template <class Field>
struct Elements {
  using Element = typename Field::Element;
  static constexpr std::size_t kLanes = Field::kLanes;

  // A product with kRSquared takes a number into Montgomery's form, in which kOne is 1. A product with kPlainOne takes
  // it out.
  static constexpr U256 kPlainOne = {1};
  static constexpr U256 kOne = power_of_two(Field::kRadixBits, kP);
  static constexpr U256 kRSquared = power_of_two(2 * Field::kRadixBits, kP);

  static std::size_t groups_of(std::size_t count) { return (count + kLanes - 1) / kLanes; }

  // at(first), at(first + 1) and so on point to a number for each lane. Lanes that would reach `end` repeat the last.
  template <class At>
  [[gnu::always_inline]] static void load(Element& out, std::size_t first, std::size_t end, const At& at) {
    Field::load(out, for_lanes<const U256*>(first, end, at));
  }
  template <class At>
  [[gnu::always_inline]] static void store(const Element& a, std::size_t first, std::size_t end, const At& at) {
    Field::store(for_lanes<U256*>(first, end, at), a);
  }

  [[gnu::noinline]] static void broadcast(Element& out, const U256& value) {
    load(out, 0, 1, [&](std::size_t) { return &value; });
  }

  [[gnu::noinline]] static void multiply_by(Element& a, const U256& value) {
    Element factor;
    broadcast(factor, value);
    a = a * factor;
  }

  // Inverts every lane with one division. `divide(numerator, value)` replaces the value by their quotient modulo p. If
  // any lane holds 0, so does the value. It may then return false, and so does this.
  template <std::size_t kDistance = 1, class Divide>
  static bool invert(Element& a, const Divide& divide) {
    if constexpr (kDistance < kLanes) {
      const Element other = swapped<kDistance>(a);
      a = a * other;
      if (!invert<2 * kDistance>(a, divide)) return false;
      a = a * other;
    } else {
      U256 value;
      store(a, 0, 1, [&](std::size_t) { return &value; });
      if (!divide(kRSquared, value)) return false;
      broadcast(a, value);
    }
    return true;
  }

  // Montgomery's trick, for `count` fractions. `numerator(out, i)` and `denominator(out, i)` give their parts, and
  // `use(i)` is called once quotients[i] is known, from the last to the first.
  //
  // Each product of denominators waits for the one before, so the rest of the work is done in between.
  template <class Numerator, class Denominator, class Divide, class Use>
  [[gnu::noinline]] static bool divide_all(std::size_t count, Element* quotients, const Numerator& numerator,
                                           const Denominator& denominator, const Divide& divide, const Use& use) {
    Element rest;
    broadcast(rest, kOne);
    multiply_up(rest, count, quotients, numerator, denominator);
    if (!invert(rest, divide)) return false;
    multiply_down(rest, count, quotients, denominator, use);
    return true;
  }

 private:
  template <class Pointer, class At>
  [[gnu::always_inline]] static std::array<Pointer, kLanes> for_lanes(std::size_t first, std::size_t end,
                                                                      const At& at) {
    std::array<Pointer, kLanes> pointers;
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kLanes; ++lane) pointers[lane] = at(std::min(first + lane, end - 1));
    return pointers;
  }

  template <class Numerator, class Denominator>
  [[gnu::noinline, gnu::flatten]] static void multiply_up(Element& all, std::size_t count, Element* quotients,
                                                          const Numerator& numerator, const Denominator& denominator) {
    for (std::size_t i = 0; i < count; ++i) {
      Element part;
      numerator(part, i);
      quotients[i] = part * all;
      denominator(part, i);
      all = all * part;
    }
  }

  template <class Denominator, class Use>
  [[gnu::noinline, gnu::flatten]] static void multiply_down(Element& rest, std::size_t count, Element* quotients,
                                                            const Denominator& denominator, const Use& use) {
    for (std::size_t i = count; i-- > 0;) {
      Element part;
      denominator(part, i);
      quotients[i] = quotients[i] * rest;
      rest = rest * part;
      use(i);
    }
  }
};

}  // namespace convoy::p256
