// Doubling and adding points, over either field. It is only templates, like lane_field.h.
#pragma once

#include <cstddef>

namespace convoy::p256 {

// No formula tests for special cases. An addition of equal or opposite points makes z or zz 0, and every later doubling
// or addition keeps it 0, so the caller need only look at the end. They are not inlined, so that their temporaries
// share the stack.
template <class Field>
struct Formulas {
  using Element = typename Field::Element;

  struct Affine {
    Element x, y;
  };

  // The point (x / z^2, y / z^3), which is the cheaper to double.
  struct Jacobian {
    Element x, y, z;
  };

  // The point (x / zz, y / zzz), where zz^3 = zzz^2, which is the cheaper to add to.
  struct Xyzz {
    Element x, y, zz, zzz;
  };

  // The usual doubling for a = -3, with z halved, which leaves 3/2 as the only constant.
  [[gnu::noinline]] static void double_point(Jacobian& a) {
    Element zz, yy, slope;
    Field::square(zz, a.z);
    Field::square(yy, a.y);
    Field::subtract(slope, a.x, zz);
    Field::add(zz, a.x, zz);
    Field::multiply(slope, slope, zz);
    Field::multiply(a.z, a.y, a.z);
    Field::three_halves(slope, slope);
    Element& xyy = zz;
    Field::multiply(xyy, a.x, yy);
    Field::add(a.x, xyy, xyy);
    Field::square_minus(a.x, slope, a.x);
    Field::subtract(xyy, xyy, a.x);
    Field::multiply_minus_square(a.y, slope, xyy, yy);
  }

  // These three leave rubbish in the affine point that is added.

  [[gnu::noinline]] static void add(Jacobian& sum, Affine& point) {
    Element zz;
    Field::square(zz, sum.z);
    Field::multiply(point.y, point.y, sum.z);
    Field::multiply_minus(point.x, point.x, zz, sum.x);
    Field::multiply_minus(point.y, point.y, zz, sum.y);
    follow_chord(sum.x, sum.y, point, [&](const Element&, const Element&) { Field::multiply(sum.z, sum.z, point.x); });
  }

  [[gnu::noinline]] static void add(Xyzz& sum, Affine& point) {
    Field::multiply_minus(point.x, point.x, sum.zz, sum.x);
    Field::multiply_minus(point.y, point.y, sum.zzz, sum.y);
    follow_chord(sum.x, sum.y, point, [&](const Element& square, const Element& cube) {
      Field::multiply(sum.zz, sum.zz, square);
      Field::multiply(sum.zzz, sum.zzz, cube);
    });
  }

  // For a sum whose x and y are still an affine point.
  [[gnu::noinline]] static void add_second(Xyzz& sum, Affine& point) {
    Field::subtract(point.x, point.x, sum.x);
    Field::subtract(point.y, point.y, sum.y);
    follow_chord(sum.x, sum.y, point, [&](const Element& square, const Element& cube) {
      sum.zz = square;
      sum.zzz = cube;
    });
  }

  // Adds to each lane the lane so far from it. The last such addition has no need of y or zzz, and leaves them wrong.
  template <std::size_t kDistance, bool kIsLast>
  [[gnu::noinline]] static void add_across_lanes(Xyzz& sum, Affine& scratch) {
    Field::template swap_lanes<kDistance>(scratch.x, sum.zz);
    Field::template swap_lanes<kDistance>(scratch.y, sum.zzz);
    Field::multiply(sum.x, sum.x, scratch.x);
    Field::multiply(sum.y, sum.y, scratch.y);
    Field::multiply(sum.zz, sum.zz, scratch.x);
    if (!kIsLast) Field::multiply(sum.zzz, sum.zzz, scratch.y);
    Field::template swap_lanes<kDistance>(scratch.x, sum.x);
    Field::template swap_lanes<kDistance>(scratch.y, sum.y);
    Field::subtract(scratch.x, scratch.x, sum.x);
    Field::subtract(scratch.y, scratch.y, sum.y);
    follow_chord<!kIsLast>(sum.x, sum.y, scratch, [&](const Element& square, const Element& cube) {
      Field::multiply(sum.zz, sum.zz, square);
      if (!kIsLast) Field::multiply(sum.zzz, sum.zzz, cube);
    });
  }

  // a += b, given the slope of the line through them.
  static void add_with_slope(Affine& a, const Affine& b, const Element& slope) {
    Field::add(a.x, a.x, b.x);
    Field::square_minus(a.x, slope, a.x);
    Field::subtract(a.y, b.x, a.x);
    Field::multiply_minus(a.y, slope, a.y, b.y);
  }

 private:
  // What all the projective additions share. (x, y) is one point, and `step` leads from it to the other, both over a
  // common denominator. `scale` multiplies that denominator by step.x, whose square and cube it is given. It is called
  // where its work fills the wait for the new x.
  template <bool kNeedsY = true, class Scale>
  [[gnu::always_inline]] static void follow_chord(Element& x, Element& y, const Affine& step, const Scale& scale) {
    Element square, cube, scaled_x;
    Field::square(square, step.x);
    Field::multiply(cube, square, step.x);
    Field::multiply(scaled_x, square, x);
    Field::add(x, scaled_x, scaled_x);
    Field::add(x, x, cube);
    Field::square_minus(x, step.y, x);
    scale(square, cube);
    if (!kNeedsY) return;
    Field::subtract(scaled_x, scaled_x, x);
    Field::multiply_minus_product(y, step.y, scaled_x, y, cube);
  }
};

}  // namespace convoy::p256
