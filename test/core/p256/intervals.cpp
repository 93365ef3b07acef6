#include "test/core/p256/intervals.h"

#include <algorithm>
#include <stdexcept>

namespace convoy::test {
namespace {

using Integer = __int128_t;
constexpr Integer kRadix = Integer{1} << 52;

void require(bool holds, const char* what) {
  if (!holds) throw std::overflow_error(what);
}

template <class Function>
Intervals lane_by_lane(const Intervals& a, const Intervals& b, int bits, const Function& function) {
  Intervals out({}, a.count, bits);
  for (std::size_t lane = 0; lane < a.count; ++lane) out.lanes[lane] = function(a.lanes[lane], b.lanes[lane]);
  if (bits != Intervals::kUnsigned) {
    const Integer limit = Integer{1} << (bits - 1);
    IntervalInstructions::require_within(out, {-limit, limit - 1}, "a limb may overflow");
  }
  return out;
}

const Intervals& readable(const Intervals& a) {
  if (a.bits == Intervals::kUnsigned) IntervalInstructions::require_within(a, {0, UINT64_MAX}, "a column may overflow");
  return a;
}

Interval product_of(Interval a, Interval b) {
  const auto [least, most] = std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
  return {least, most};
}

Interval high_half_of(Interval product) { return {product.least >> 52, product.most >> 52}; }
Interval low_bits_of(Interval a) { return a.least >= 0 && a.most < kRadix ? a : Interval{0, kRadix - 1}; }

void require_top_limb(const Intervals& a) {
  IntervalInstructions::require_within(a, {-kRadix, kRadix - 1}, "a factor may be too large");
}

}  // namespace

Intervals::Intervals(Interval each, std::size_t lane_count, int signed_bits) : count(lane_count), bits(signed_bits) {
  lanes.fill(each);
}

Intervals operator+(const Intervals& a, const Intervals& b) {
  return lane_by_lane(a, b, a.bits, [](Interval x, Interval y) {
    return Interval{x.least + y.least, x.most + y.most};
  });
}

Intervals operator-(const Intervals& a, const Intervals& b) {
  return lane_by_lane(a, b, a.bits, [](Interval x, Interval y) {
    return Interval{x.least - y.most, x.most - y.least};
  });
}

Intervals operator<<(const Intervals& a, int bits) {
  return lane_by_lane(readable(a), a, a.bits, [&](Interval x, Interval) {
    return Interval{x.least << bits, x.most << bits};
  });
}

Intervals operator>>(const Intervals& a, int bits) {
  return lane_by_lane(readable(a), a, a.bits, [&](Interval x, Interval) {
    return Interval{x.least >> bits, x.most >> bits};
  });
}

Intervals operator&(const Intervals& a, const Intervals& mask) {
  return lane_by_lane(a, mask, a.bits, [](Interval, Interval ones) { return Interval{0, ones.most}; });
}

Intervals hull(const Intervals& a, const Intervals& b) {
  return lane_by_lane(a, b, a.bits, [](Interval x, Interval y) {
    return Interval{std::min(x.least, y.least), std::max(x.most, y.most)};
  });
}

void IntervalInstructions::require_within(const Intervals& a, Interval range, const char* what) {
  for (std::size_t lane = 0; lane < a.count; ++lane) {
    require(a.lanes[lane].least >= range.least && a.lanes[lane].most <= range.most, what);
  }
}

Intervals IntervalInstructions::flip(const Limb& a, const Limb& /*signs*/, std::int64_t ones) {
  if (ones != -1) require_within(a, {0, ones}, "flipping a limb's bits may not subtract it");
  return hull(a, Intervals({ones, ones}, a.count, a.bits) - a);
}

Intervals IntervalInstructions::multiply(const Limb& a, const Limb& b) {
  return lane_by_lane(a, b, Intervals::kUnsigned, product_of);
}

Intervals IntervalInstructions::narrow(const Wide& a, std::uint64_t bias) {
  require(bias % (std::uint64_t{1} << 32) == 0, "a bias reaches into the limb");
  return lane_by_lane(a, a, 32, [&](Interval x, Interval) { return Interval{x.least - bias, x.most - bias}; });
}

Intervals IntervalInstructions::add_low(const Limb& sum, const Limb& /*a*/, const Limb& /*b*/) {
  return sum + Intervals({0, kRadix - 1}, sum.count, sum.bits);
}

Intervals IntervalInstructions::add_high(const Limb& sum, const Limb& a, const Limb& b) {
  return sum + lane_by_lane(a, b, a.bits, [](Interval x, Interval y) {
           return high_half_of(product_of(low_bits_of(x), low_bits_of(y)));
         });
}

// Every limb of every factor comes to one of these two, so they check that the instructions read all of it.

Intervals IntervalInstructions::add_signed_high(const Limb& sum, const Limb& a, const Limb& b) {
  require_top_limb(a);
  require_top_limb(b);
  return sum + lane_by_lane(a, b, a.bits, [](Interval x, Interval y) { return high_half_of(product_of(x, y)); });
}

Intervals IntervalInstructions::subtract_where_negative(const Limb& sum, const Limb& sign, const Limb& term) {
  require_top_limb(sign);
  require_within(term, {0, kRadix - 1}, "a factor may not be carried");
  return hull(sum, sum - term);
}

}  // namespace convoy::test
