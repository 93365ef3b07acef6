// Verifies one signature under a new key on four lanes, with scalars of half the length. HalvedSum, in curve.h, has the
// equation. The first pair of lanes multiplies the key, and the second R. Each pair shares out its point's products.
//
// R takes no square root. With f = r^3 - 3r + b, the point (r f, f^2) is on y^2 = x^3 - 3 f^2 x + b f^3. That is P-256
// or its twist, with every x scaled by f. If it is the twist, v R has an x that no point of P-256 has. The key is on
// the same curve with f = 1.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "core/p256/cpu/curve.h"
#include "core/p256/cpu/elements.h"
#include "core/p256/cpu/formulas.h"
#include "core/p256/cpu/odd_digits.h"

namespace convoy::p256 {

// As in formulas.h, an addition of equal or opposite points leaves a denominator at 0.
template <class Field>
class HalvedScalars {
  using Element = typename Field::Element;
  using Xyzz = typename Formulas<Field>::Xyzz;
  using Tools = Elements<Field>;
  static constexpr std::size_t kLanes = Field::kLanes;

 public:
  static constexpr unsigned kWidth = 4;
  static constexpr std::size_t kMultiples = row_size(kWidth);

  // The sum that a lane works on. Spare lanes repeat the last.
  static const HalvedSum& sum_on(std::span<const HalvedSum> sums, std::size_t lane) {
    return sums[std::min(lane / 4, sums.size() - 1)];
  }

  // Makes the entries.
  [[gnu::noinline]] void start(std::span<const HalvedSum> sums) {
    Element& point = entries[0];
    Tools::load(point, 0, kLanes, [&](std::size_t lane) {
      const HalvedSum& sum = sum_on(sums, lane);
      return std::array{&sum.key.x, &sum.key.y, &sum.r, &sum.f}[lane % 4];
    });
    Tools::load(f_, 0, kLanes,
                [&](std::size_t lane) { return lane % 4 < 2 ? &Tools::kPlainOne : &sum_on(sums, lane).f; });
    Tools::load(one_half_, 0, kLanes, [&](std::size_t lane) { return lane % 2 == 0 ? &Tools::kOne : &kHalf; });
    Tools::multiply_by(point, Tools::kRSquared);
    Tools::multiply_by(f_, Tools::kRSquared);
    point = point * f_;
    begin_with(carried(pair(low(point), high(twice(point)))));
    double_point(1);
    write_multiples();
    share_denominator();
  }

  // From the top digits down.
  [[gnu::noinline]] void multiply_var(std::span<const HalvedSum> sums) {
    unsigned position = kWidth;
    for (const HalvedSum& sum : sums) {
      position = std::max({position, bit_length_var(odd_of(sum.u)), bit_length_var(odd_of(sum.v))});
    }
    std::array<OddDigits, kLanes / 2> scalars;
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      const HalvedSum& sum = sum_on(sums, 2 * i);
      scalars[i] = OddDigits(i % 2 == 0 ? sum.u : sum.v, position);
    }
    Element entry;
    pick_var(entry, scalars, position -= kWidth, kWidth);
    begin_with(entry);
    while (position > 0) {
      const unsigned width = std::min(position, kWidth);
      pick_var(entry, scalars, position -= width, width);
      double_point(width);
      add(entry);
    }
  }

  // Adds u times the key to `sum`, which each of the four lanes holds, and compares its x with that of v R.
  [[gnu::noinline]] void compare_var(Xyzz& sum, std::span<Match> matches) {
    y_z = y_z * pair(high(one_half_), high(y_z)) * pair(low(one_half_), high(y_z)) * pair(low(one_half_), high(scale_));
    sum.x = pair(low(x_w), high(sum.x));
    sum.y = pair(low(y_z), high(sum.y));
    sum.zz = pair(high(x_w), high(sum.zz));
    sum.zzz = pair(high(y_z), high(sum.zzz));
    Formulas<Field>::template add_across_lanes<1, true>(sum);

    x_w = pair<2>(low(pair(low(sum.x), high(sum.zz))), high(x_w));
    const std::array<bool, kLanes> is_zero = Field::are_zero(x_w);
    x_w = x_w * swapped<2>(swapped(x_w));
    const std::array<bool, kLanes> is_equal = Field::are_zero(x_w - swapped(x_w));
    for (std::size_t i = 0; i < matches.size(); ++i) {
      matches[i] = is_zero[4 * i + 1] || is_zero[4 * i + 3] ? Match::kUnknown
                   : is_equal[4 * i]                        ? Match::kYes
                                                            : Match::kNo;
    }
  }

  // The steps of multiply_var, which the proof of the bounds takes one by one.

  void begin_with(const Element& entry) {
    x_w = pair(low(entry), low(f_));
    y_z = pair(high(entry), low(one_half_));
  }

  // With m = 3 (x - w) (x + w) and s = x Y^2, x becomes m^2 - 2s, Y becomes 2m (s - x) - Y^4, and z becomes Y z.
  [[gnu::noinline, gnu::flatten]] void double_point(unsigned times) {
    for (; times > 0; --times) {
      const Element three_gaps = carried(twice(x_w - swapped(x_w)) + (x_w - swapped(x_w))), sum = x_w + swapped(x_w);
      const Element m_yy = pair(low(three_gaps), low(y_z)) * pair(low(sum), low(y_z));
      const Element s_w = both(high(m_yy)) * x_w;
      const Element x_yyyy = square(m_yy) - twice(pair(low(s_w), high(kZero)));
      x_w = pair(low(x_yyyy), high(s_w));
      y_z = pair(low(s_w - x_yyyy), high(y_z)) * pair(low(twice(m_yy)), low(y_z)) - pair(high(x_yyyy), high(kZero));
    }
  }

  // Adds an affine [x, Y], which lies h and r from the point. With t = 2 h^2, j = 2 t h and v = 2 t x, x becomes
  // r^2 - j - 2v, Y becomes 2r (v - x) - 2 Y j, and z becomes 2 h z. A doubling must come before the next addition.
  [[gnu::noinline, gnu::flatten]] void add(const Element& entry) {
    Element h_r = both(high(y_z)) * pair(high(y_z), high(entry));
    h_r = both(low(h_r)) * pair(low(entry), high(h_r)) - pair(low(x_w), low(y_z));
    const Element t_z = twice(both(low(h_r))) * pair(low(h_r), high(y_z));
    const Element j_v = twice(both(low(t_z))) * pair(low(h_r), low(x_w));
    x_w = pair(high(h_r), high(x_w)) * pair(high(h_r), low(twice(t_z))) -
          pair(low(j_v + twice(swapped(j_v))), high(kZero));
    y_z = pair(low(swapped(j_v) - x_w), low(j_v)) * twice(pair(high(h_r), low(y_z)));
    y_z = pair(low(y_z - swapped(y_z)), high(t_z));
  }

  // A Jacobian point, with Y = 2y and w = f z^2. It stands for x / w on P-256 or its twist.
  Element x_w, y_z;

  // The affine [x, Y] of 1, 3, 5 ... times the point, and then those of their negatives.
  Element entries[2 * kMultiples];

 private:
  static constexpr U256 kHalf = power_of_two(Field::kRadixBits - 1, kP);
  static constexpr Zero<Element> kZero = {};

  // Takes entries[0] as an affine [x, y], and adds the point, which is its double, again and again. Each addition
  // leaves the sum and the double over the same z (Meloni, "New point addition formulae for ECC applications", 2007).
  [[gnu::noinline]] void write_multiples() {
    ratios_[0] = square(both(high(y_z))) * pair(low(one_half_), high(y_z));
    entries[0] = entries[0] * ratios_[0];
    Element& step = x_w;
    step = pair(low(x_w), low(y_z)) * one_half_;
    for (std::size_t i = 1; i < kMultiples; ++i) {
      const Element& last = entries[i - 1];
      const Element h_r = last - step, hh_rr = square(h_r);
      const Element scaled_xs = pair(low(step), low(last)) * both(low(hh_rr));
      ratios_[i] = pair(low(hh_rr), high(scaled_xs - swapped(scaled_xs)));
      Element& sum = entries[i];
      sum = carried(swapped(hh_rr) - scaled_xs - swapped(scaled_xs));
      step = pair(high(h_r), high(step)) * pair(low(scaled_xs - sum), high(ratios_[i]));
      sum = carried(pair(low(sum), low(step - swapped(step))));
      step = pair(low(scaled_xs), high(step));
    }
  }

  // Brings all the multiples over the last one's z. They are then affine points of the curve whose f is z^2 times as
  // large, so they take no inversion.
  [[gnu::noinline]] void share_denominator() {
    scale_ = both(low(one_half_));
    for (std::size_t i = kMultiples; i-- > 0;) {
      const Element x_y = entries[i] * scale_;
      scale_ = scale_ * ratios_[i];
      entries[i] = carried(pair(low(x_y), high(twice(x_y))));
      entries[kMultiples + i] = carried(pair(low(x_y), high(kZero - twice(x_y))));
    }
    f_ = f_ * scale_;
  }

  // Each pair of lanes takes the entry for its own scalar's digit.
  void pick_var(Element& out, const std::array<OddDigits, kLanes / 2>& scalars, unsigned position,
                unsigned width) const {
    const auto entry = [&](std::size_t i) -> const Element& {
      const auto [index, is_negative] = scalars[i].at(position, width);
      return entries[is_negative * kMultiples + index];
    };
    out = pair<2>(low(entry(0)), high(entry(1)));
    if constexpr (kLanes == 8) out = pair<4>(low(out), high(pair<2>(low(entry(2)), high(entry(3)))));
  }

  Element f_;
  Element one_half_;            // [1, 1/2].
  Element ratios_[kMultiples];  // The [z^2, z^3] of each multiple, over that of the one before.
  Element scale_;               // Their product.
};

}  // namespace convoy::p256
