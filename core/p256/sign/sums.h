// Sums the entries that the digits of nonces have chosen, down to the x of each sum. No branch or address here depends
// on a value, and test/core/p256/bounds_test.cpp proves that no limb overflows.
#pragma once

#include <cstddef>
#include <span>

#include "core/p256/cpu/euclid.h"
#include "core/p256/cpu/summing.h"

namespace convoy::p256 {

// Both functions treat exceptional additions and `beside` as SigningLanes::multiply does. A denominator of 0 gives a
// quotient of 0, and so needs no test.
template <class Field>
class SecretSums {
  using Element = typename Field::Element;
  using Tools = Elements<Field>;
  using Points = Formulas<Field>;
  using Affine = typename Points::Affine;
  using Xyzz = typename Points::Xyzz;
  static constexpr std::size_t kLanes = Field::kLanes;

 public:
  // One sum of all the points that `load(x, y, step)` puts on the lanes.
  template <class Load>
  static U256 x_of_one(std::size_t steps, const Load& load, Division& beside) {
    Xyzz sum;
    Summing<Field>::add_rows(sum, steps, load);
    if constexpr (kLanes == 8) Points::template add_across_lanes<4, false>(sum);
    Points::template add_across_lanes<2, false>(sum);
    Points::template add_across_lanes<1, true>(sum);

    U256 x, zz;
    sum.x = pair(low(sum.x), high(sum.zz));
    Tools::store(sum.x, 0, 2, [&](std::size_t lane) { return lane == 0 ? &x : &zz; });
    Division by_zz = {x, zz, kModP};
    divide_both(by_zz, beside);
    return by_zz.value;
  }

  // A sum on each lane, of points that lie as Summing::add_groups takes them. It spoils them.
  static void xs_of_many(Affine* points, std::size_t rows, Element* scratch, std::span<U256> xs, Division& beside) {
    const std::size_t groups = Tools::groups_of(xs.size());
    Word is_sound = 1;
    const auto divide_for_slopes = [&](const U256& numerator, U256& value) {
      is_sound &= Word{!number::is_zero(value)};
      value = divide(numerator, value, kModP);
      return true;
    };
    // A group's first point is no longer needed, and keeps its sum as the fraction x / y.
    const auto keep = [&](std::size_t group, const Xyzz& sum) { points[group] = {sum.x, sum.zz}; };
    Summing<Field>::add_groups(points, rows, groups, scratch, kWorthAnInversion, divide_for_slopes, keep);

    // With R in place of R^2 on top, the quotients come out of Montgomery's form.
    const auto divide_for_xs = [&](const U256& /*r_squared*/, U256& value) {
      Division last = {{}, value, kModP};
      number::select(last.numerator, number::mask_of(is_sound), Tools::kOne, U256{});
      divide_both(last, beside);
      value = last.value;
      return true;
    };
    const auto numerator = [&](Element& out, std::size_t group) { out = points[group].x; };
    const auto denominator = [&](Element& out, std::size_t group) { out = points[group].y; };
    const auto store = [&](std::size_t group) {
      Tools::store(scratch[group], group * kLanes, xs.size(), [&](std::size_t i) { return &xs[i]; });
    };
    Tools::divide_all(groups, scratch, numerator, denominator, divide_for_xs, store);
  }

 private:
  static constexpr std::size_t kWorthAnInversion = kLanes == 8 ? 24 : 16;  // Additions.
};

}  // namespace convoy::p256
