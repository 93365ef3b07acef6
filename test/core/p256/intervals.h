// Lanes that hold, in place of a value, the least and the most that it may be. Code that runs over them without
// throwing std::overflow_error cannot overflow on any values in those ranges.
#pragma once

#include <array>
#include <cstdint>

#include "core/p256/cpu/lane_field.h"
#include "core/p256/cpu/multiplier29.h"
#include "core/p256/cpu/multiplier52.h"

namespace convoy::test {

struct Interval {
  __int128_t least, most;

  friend bool operator==(const Interval&, const Interval&) = default;
};

struct Intervals {
  // A machine's unsigned word holds the true value modulo 2^64, so it may wrap until it is shifted.
  static constexpr int kUnsigned = 0;

  Intervals() = default;
  Intervals(Interval each, std::size_t lane_count, int signed_bits);

  friend bool operator==(const Intervals&, const Intervals&) = default;

  std::array<Interval, 8> lanes;
  std::size_t count;
  int bits;  // That a signed number must fit.
};

Intervals operator+(const Intervals& a, const Intervals& b);
Intervals operator-(const Intervals& a, const Intervals& b);
Intervals operator<<(const Intervals& a, int bits);
Intervals operator>>(const Intervals& a, int bits);
Intervals operator&(const Intervals& a, const Intervals& mask);
Intervals hull(const Intervals& a, const Intervals& b);

// What does not depend on the number of lanes. vector_lanes.h, avx2_field.h and ifma_field.h say what each stands for.
struct IntervalInstructions {
  static constexpr const char* kName = "intervals";
  using Limb = Intervals;
  using Wide = Intervals;

  static void require_within(const Intervals& a, Interval range, const char* what);

  static Limb flip(const Limb& a, const Limb& signs, std::int64_t ones);
  static Wide multiply(const Limb& a, const Limb& b);
  static Limb narrow(const Wide& a, std::uint64_t bias);
  static Limb add_low(const Limb& sum, const Limb& a, const Limb& b);
  static Limb add_high(const Limb& sum, const Limb& a, const Limb& b);
  static Limb add_signed_high(const Limb& sum, const Limb& a, const Limb& b);
  static Limb subtract_where_negative(const Limb& sum, const Limb& sign, const Limb& term);
  static Wide pinned(const Wide& a) { return a; }
  static Limb opaque(const Limb& a) { return a; }
  static void forget_loads() {}
};

// Every number that is loaded is any 256-bit number. What is stored or tested is not 0, so the code goes on wherever it
// could stop.
template <std::size_t kCount, int kSignedBits>
struct IntervalLanes : IntervalInstructions {
  static constexpr std::size_t kLanes = kCount;

  static Limb limb(std::int64_t value) { return {{value, value}, kLanes, kSignedBits}; }
  static Wide wide(std::uint64_t value) { return {{value, value}, kLanes, Intervals::kUnsigned}; }
  static Limb odd_lanes(const p256::Word* /*words*/) { return {{-1, 0}, kLanes, kSignedBits}; }

  template <std::size_t kDistance, std::size_t kSideOfA, std::size_t kSideOfB>
  static Limb pair(const Limb& a, const Limb& b) {
    Limb out = a;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const std::size_t low = lane & ~kDistance;
      out.lanes[lane] = lane == low ? a.lanes[low + kSideOfA * kDistance] : b.lanes[low + kSideOfB * kDistance];
    }
    return out;
  }

  template <int kBits, std::size_t kLimbs>
  static void unpack(Limb (&limbs)[kLimbs], const std::array<const p256::U256*, kLanes>& /*values*/) {
    for (std::size_t i = 0; i < kLimbs; ++i) {
      limbs[i] = {{0, (std::int64_t{1} << std::min<std::size_t>(kBits, 256 - i * kBits)) - 1}, kLanes, kSignedBits};
    }
  }

  // Intervals cannot show that the second fold leaves a number below p. field_test.cpp tries that at every edge.
  template <int kBits, std::size_t kLimbs>
  static void pack(const std::array<p256::U256*, kLanes>& out, const Limb (&limbs)[kLimbs]) {
    for (std::size_t i = 0; i + 1 < kLimbs; ++i) {
      require_within(limbs[i], {0, (std::int64_t{1} << kBits) - 1}, "a number is stored without being carried");
    }
    for (p256::U256* value : out) *value = {1};
  }

  template <int kBits, std::size_t kLimbs>
  static std::array<bool, kLanes> are_zero(const Limb (&limbs)[kLimbs]) {
    const __int128_t top_of_p = p256::kP[3] >> (kBits * (kLimbs - 1) - 192);
    require_within(limbs[kLimbs - 1], {-top_of_p, top_of_p - 1}, "a number may not be between -p and p");
    return {};
  }
};

// IFMA's limbs have 64 bits, but it shrinks only what fits 60.
using Intervals29 = p256::LaneField<p256::Multiplier29<IntervalLanes<4, 32>>>;
using Intervals52 = p256::LaneField<p256::Multiplier52<IntervalLanes<8, 60>>>;

}  // namespace convoy::test
