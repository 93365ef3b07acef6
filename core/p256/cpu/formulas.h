// Doubling and adding points, one on each lane, over any field. No branch or address here depends on a value.
#pragma once

#include <cstddef>

#include "core/p256/cpu/expressions.h"

namespace convoy::p256 {

// No formula tests for special cases. An addition of equal or opposite points makes z or zz 0, and every later doubling
// or addition keeps it 0, so the caller need only look at the end.
//
// They are not inlined, so that their temporaries share the stack. Where it can be, a product is followed by one that
// does not wait for it.
template <class Field>
struct Formulas {
  using Element = typename Field::Element;

  struct Affine {
    Element x, y;
  };

  // The point (x / z^2, y / z^3), which is the cheaper to double. Each formula leaves z^2 for the next, because the
  // processor has time to spare for it while x is being reduced.
  struct Jacobian {
    Element x, y, z, zz;
  };

  // The point (x / zz, y / zzz), where zz^3 = zzz^2, which is the cheaper to add to.
  struct Xyzz {
    Element x, y, zz, zzz;
  };

  // The usual doubling for a = -3, with z halved, which leaves 3/2 as the only constant.
  [[gnu::noinline, gnu::flatten]] static void double_point(Jacobian& a, unsigned times) {
    for (; times > 0; --times) {
      Element slope = (a.x - a.zz) * (a.x + a.zz);
      const Element yy = square(a.y);
      a.z = a.y * a.z;
      Field::three_halves(slope, slope);
      const Element xyy = a.x * yy;
      a.x = square(slope) - twice(xyy);
      a.zz = square(a.z);
      a.y = slope * (xyy - a.x) - square(yy);
    }
  }

  // These three leave rubbish in the affine point that is added.

  [[gnu::noinline, gnu::flatten]] static void add(Jacobian& sum, Affine& point) {
    point.y = point.y * sum.z;
    point.x = point.x * sum.zz - sum.x;
    point.y = point.y * sum.zz - sum.y;
    sum.z = sum.z * point.x;
    follow_chord(sum.x, sum.y, point, [&](const Element&, const Element&) { sum.zz = square(sum.z); });
  }

  [[gnu::noinline, gnu::flatten]] static void add(Xyzz& sum, Affine& point) {
    point.x = point.x * sum.zz - sum.x;
    point.y = point.y * sum.zzz - sum.y;
    follow_chord(sum.x, sum.y, point, [&](const Element& hh, const Element& hhh) {
      sum.zz = sum.zz * hh;
      sum.zzz = sum.zzz * hhh;
    });
  }

  // For a sum whose x and y are still an affine point.
  [[gnu::noinline, gnu::flatten]] static void add_second(Xyzz& sum, Affine& point) {
    point.x = point.x - sum.x;
    point.y = point.y - sum.y;
    follow_chord(sum.x, sum.y, point, [&](const Element& hh, const Element& hhh) {
      sum.zz = hh;
      sum.zzz = hhh;
    });
  }

  // Adds the two points of each pair of lanes, which share out the products, and both end with the sum. The last such
  // addition has no need of y or zzz, and leaves them wrong.
  template <std::size_t kDistance, bool kIsLast>
  [[gnu::noinline, gnu::flatten]] static void add_across_lanes(Xyzz& sum) {
    constexpr std::size_t d = kDistance;
    auto& [x, y, zz, zzz] = sum;
    x = x * swapped<d>(zz);
    y = y * swapped<d>(zzz);
    zz = pair<d>(low(zz), low(zzz)) * pair<d>(high(zz), high(zzz));
    const Element h_r = pair<d>(high(x), high(y)) - pair<d>(low(x), low(y));
    const Element hh_rr = square(h_r);
    const Element hhh_v = pair<d>(low(h_r), low(x)) * both<d>(low(hh_rr));
    x = carried(both<d>(high(hh_rr - hhh_v)) - hhh_v - swapped<d>(hhh_v));
    zz = zz * pair<d>(low(hh_rr), low(hhh_v));
    if constexpr (!kIsLast) {
      y = pair<d>(low(y), high(h_r)) * pair<d>(low(hhh_v), high(hhh_v - x));
      y = both<d>(high(y)) - both<d>(low(y));
      zzz = both<d>(high(zz));
    }
    zz = both<d>(low(zz));
  }

  // a += b, given the slope of the line through them.
  static void add_with_slope(Affine& a, const Affine& b, const Element& slope) {
    a.x = square(slope) - (a.x + b.x);
    a.y = slope * (b.x - a.x) - b.y;
  }

 private:
  // What these additions share. (x, y) is one point, and `step` leads from it to the other, both over a common
  // denominator. `scale` multiplies that denominator by step.x, whose square and cube it is given.
  template <class Scale>
  static void follow_chord(Element& x, Element& y, const Affine& step, const Scale& scale) {
    const Element hh = square(step.x), hhh = hh * step.x, v = hh * x;
    x = square(step.y) - (twice(v) + hhh);
    scale(hh, hhh);
    y = step.y * (v - x) - y * hhh;
  }
};

}  // namespace convoy::p256
