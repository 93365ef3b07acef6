// What the fields need of a vector's 64-bit lanes, apart from multiplying, in the compiler's own vector arithmetic.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/p256/cpu/numbers.h"

namespace convoy::p256 {

// A Wide is an unsigned word on each lane. A Limb is signed, and may take only the low half of its lane. `Derived` has
// load_row, which puts number i on the first four lanes, and number i + 4 on any others.
template <class Derived, class SomeLimb, class SomeWide>
struct VectorLanes {
  using Limb = SomeLimb;
  using Wide = SomeWide;
  static constexpr std::size_t kLanes = sizeof(Wide) / sizeof(Word);

  [[gnu::always_inline]] static Wide wide(Word value) { return Wide{} + value; }
  [[gnu::always_inline]] static Limb limb(std::int64_t value) { return Limb(wide(static_cast<Word>(value))); }

  // -1 in the lanes whose word is odd, and 0 in the others.
  [[gnu::always_inline]] static Limb odd_lanes(const Word* words) {
    Limb bits;
    std::memcpy(&bits, words, sizeof bits);
    return -(bits & limb(1));
  }

  // ones - a in the lanes whose sign is -1. `ones` is -1, or a run of low bits that covers a.
  [[gnu::always_inline]] static Limb flip(Limb a, Limb signs, std::int64_t ones) { return a ^ (signs & limb(ones)); }

  // See expressions.h.
  template <std::size_t kDistance, std::size_t kSideOfA, std::size_t kSideOfB, class Vector>
  [[gnu::always_inline]] static Vector pair(Vector a, Vector b) {
    return Vector(shuffle<kDistance, kSideOfA, kSideOfB>(Wide(a), Wide(b), std::make_index_sequence<kLanes>()));
  }

  template <int kBits, std::size_t kCount>
  [[gnu::always_inline]] static void unpack(Limb (&limbs)[kCount], const std::array<const U256*, kLanes>& values) {
    Wide words[4] = {Derived::load_row(values, 0), Derived::load_row(values, 1), Derived::load_row(values, 2),
                     Derived::load_row(values, 3)};
    transpose(words);
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kCount; ++i) {
      const std::size_t word = i * kBits / 64, shift = i * kBits % 64;
      Wide bits = words[word] >> shift;
      if (shift + kBits > 64 && word < 3) bits |= words[word + 1] << (64 - shift);
      limbs[i] = Limb(i + 1 < kCount ? bits & kMask<kBits> : bits);
    }
  }

  // For a carried number in [0, 2^256).
  template <int kBits, std::size_t kCount>
  [[gnu::always_inline]] static void pack(const std::array<U256*, kLanes>& out, const Limb (&limbs)[kCount]) {
    Wide words[4] = {};
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kCount; ++i) {
      const std::size_t word = i * kBits / 64, shift = i * kBits % 64;
      const Wide bits = Wide(limbs[i]) & kMask<kBits>;
      words[word] |= bits << shift;
      if (shift + kBits > 64 && word < 3) words[word + 1] |= bits >> (64 - shift);
    }
    transpose(words);
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      std::memcpy(out[lane], reinterpret_cast<const char*>(&words[lane % 4]) + lane / 4 * sizeof(U256), sizeof(U256));
    }
  }

  // For a carried number below 2^256 in magnitude.
  template <int kBits, std::size_t kCount>
  [[gnu::always_inline]] static std::array<bool, kLanes> are_zero(const Limb (&limbs)[kCount]) {
    Wide bits = {};
#pragma GCC unroll 9
    for (const Limb& each : limbs) bits |= Wide(each);
    bits &= kMask<kBits>;
    std::array<bool, kLanes> answers;
    for (std::size_t lane = 0; lane < kLanes; ++lane) answers[lane] = bits[lane] == 0;
    return answers;
  }

 private:
  template <int kBits>
  static constexpr Word kMask = (Word{1} << kBits) - 1;

  // Lanes of the second vector are numbered after those of the first.
  template <std::size_t kDistance, std::size_t kSideOfA, std::size_t kSideOfB, std::size_t kLane>
  static constexpr std::size_t kSource = (kLane & ~kDistance) + ((kLane & kDistance) == 0
                                                                     ? kSideOfA * kDistance
                                                                     : kSideOfB * kDistance + kLanes);

  template <std::size_t kDistance, std::size_t kSideOfA, std::size_t kSideOfB, std::size_t... kLane>
  [[gnu::always_inline]] static Wide shuffle(Wide a, Wide b, std::index_sequence<kLane...> /*lanes*/) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, kSource<kDistance, kSideOfA, kSideOfB, kLane>...);
#else
    return __builtin_shuffle(a, b, Wide{kSource<kDistance, kSideOfA, kSideOfB, kLane>...});
#endif
  }

  // Turns rows that each hold a number on four lanes into rows that each hold one word of every number, and back.
  [[gnu::always_inline]] static void transpose(Wide (&rows)[4]) {
    const Wide even_01 = pair<1, 0, 0>(rows[0], rows[1]), odd_01 = pair<1, 1, 1>(rows[0], rows[1]);
    const Wide even_23 = pair<1, 0, 0>(rows[2], rows[3]), odd_23 = pair<1, 1, 1>(rows[2], rows[3]);
    rows[0] = pair<2, 0, 0>(even_01, even_23);
    rows[1] = pair<2, 0, 0>(odd_01, odd_23);
    rows[2] = pair<2, 1, 1>(even_01, even_23);
    rows[3] = pair<2, 1, 1>(odd_01, odd_23);
  }
};

}  // namespace convoy::p256
