// The field on the eight lanes of AVX-512 IFMA, over core/base/ifma_lanes.h or the tests' stand-in for it.
#pragma once

#include "core/p256/cpu/lane_field.h"
#include "core/p256/cpu/multiplier52.h"
#include "core/p256/cpu/vector_lanes.h"

namespace convoy::p256 {

using IfmaLimb [[gnu::vector_size(64)]] = std::int64_t;
using IfmaWide [[gnu::vector_size(64)]] = Word;

template <class Instructions>
struct Ifma : VectorLanes<Ifma<Instructions>, IfmaLimb, IfmaWide>, Instructions {
  static constexpr const char* kName = "AVX-512 IFMA";

  // For look_up.
  using Digit = std::int64_t;
  static constexpr std::size_t kChoices = 16;

  [[gnu::always_inline]] static IfmaWide load_row(const std::array<const U256*, 8>& values, std::size_t i) {
    return Instructions::template join_halves<IfmaWide>(values[i], values[i + 4]);
  }

  // sum + a * b / 2^52, rounded down, for a and b in [-2^52, 2^52).
  [[gnu::always_inline]] static IfmaLimb add_signed_high(IfmaLimb sum, IfmaLimb a, IfmaLimb b) {
    sum = Instructions::subtract_where_negative(sum, a, b);
    sum = Instructions::subtract_where_negative(sum, b, a & ((std::int64_t{1} << 52) - 1));
    return Instructions::add_high(sum, a, b);
  }
};

template <class Instructions>
using IfmaField = LaneField<Multiplier52<Ifma<Instructions>>>;

}  // namespace convoy::p256
