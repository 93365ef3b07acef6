/* Points on y^2 = x^3 - 3x + b. The group's order is prime, so no point on the curve has y = 0. */
#pragma once

#include "gpu/kernels/p256/field.h"

/* Never the point at infinity. */
typedef struct {
  p256_field x, y;
} p256_affine;

/* Jacobian coordinates: (x / z^2, y / z^3), or the point at infinity if z is 0. */
typedef struct {
  p256_field x, y, z;
} p256_point;

KERNEL_FN p256_field p256_curve_b(void) {
  return u256_of(0x23CFF9E1, 0xFB78B7CC, 0x1A5DDF54, 0x08DED129, 0x530FFA33, 0x877BCF6F, 0x2763209D, 0xD63B4220);
}

KERNEL_FN p256_point p256_infinity(void) {
  const p256_point out = {u256_small(0), u256_small(0), u256_small(0)};
  return out;
}

KERNEL_FN bool p256_is_infinity(p256_point a) { return u256_is_zero(a.z); }

KERNEL_FN p256_point p256_point_of(p256_affine a) {
  const p256_point out = {a.x, a.y, p256_field_one()};
  return out;
}

/* (x * factor^2, y * factor^3): the same point when its z is multiplied by the factor. */
KERNEL_FN p256_affine p256_rescale(p256_field x, p256_field y, p256_field factor) {
  const p256_field squared = p256_field_square(factor);
  const p256_affine out = {p256_field_mul(x, squared), p256_field_mul(y, p256_field_mul(squared, factor))};
  return out;
}

/* x^3 - 3 * x * z4, which with z4 = z^4 is the curve's y^2 less b * z^6. */
KERNEL_FN p256_field p256_curve_cubic(p256_field x, p256_field z4) {
  return p256_field_mul(x, p256_field_sub(p256_field_sub(p256_field_sub(p256_field_square(x), z4), z4), z4));
}

/* Takes a finite point. */
KERNEL_FN bool p256_is_on_curve(p256_point a) {
  const p256_field z2 = p256_field_square(a.z);
  const p256_field z4 = p256_field_square(z2);
  const p256_field bz6 = p256_field_mul(p256_field_mul(p256_curve_b(), z2), z4);
  return u256_equal(p256_field_sub(p256_field_square(a.y), bz6), p256_curve_cubic(a.x, z4));
}

/* 2a, for any point. Halving the slope's numerator, 3 * (x^2 - z^4), spares the usual factors of 2, 4 and 8. */
KERNEL_FN p256_point p256_double(p256_point a) {
  const p256_field zz = p256_field_square_inline(a.z);
  const p256_field third = p256_field_mul_inline(p256_field_sub(a.x, zz), p256_field_add(a.x, zz));
  const p256_field slope = p256_field_add(third, p256_field_halve(third));
  const p256_field yy = p256_field_square_inline(a.y);
  p256_point out;
  out.z = p256_field_mul_inline(a.y, a.z);
  /* The formula would do without this branch, but ptxas would then overlap more carry chains than it has predicates
   * for, and spend up to a tenth more instructions. */
  if (u256_is_zero(out.z)) return a;
  const p256_field xyy = p256_field_mul_inline(a.x, yy);
  out.x = p256_field_sub(p256_field_sub(p256_field_square_inline(slope), xyy), xyy);
  out.y = p256_field_reduce_difference(u256_mul(slope, p256_field_sub(xyy, out.x)), u256_square(yy));
  return out;
}

/* 2^count * a. */
KERNEL_CALLED_FN p256_point p256_double_times(p256_point a, u32 count) {
  KERNEL_NO_UNROLL
  for (u32 i = 0; i < count; ++i) a = p256_double(a);
  return a;
}

/* a + b, where a is finite and b is the x and y of a finite point with the same z. Opposite points need no care: their
 * `run` of 0 makes z 0. */
KERNEL_FN p256_point p256_add_aligned_var(p256_point a, p256_affine b) {
  const p256_field run = p256_field_sub(b.x, a.x);
  const p256_field rise = p256_field_sub(b.y, a.y);
  if (u256_is_zero(run) && u256_is_zero(rise)) return p256_double_times(a, 1);
  const p256_field run2 = p256_field_square_inline(run);
  const p256_field run3 = p256_field_mul_inline(run2, run);
  const p256_field x_run2 = p256_field_mul_inline(a.x, run2);
  p256_point out;
  out.z = p256_field_mul_inline(a.z, run);
  out.x = p256_field_sub(p256_field_sub(p256_field_sub(p256_field_square_inline(rise), run3), x_run2), x_run2);
  out.y = p256_field_reduce_difference(u256_mul(rise, p256_field_sub(x_run2, out.x)), u256_mul(a.y, run3));
  return out;
}

/* a + b, for any a. The powers of z come first, to fill the wait for a b that is on its way from memory. */
KERNEL_FN p256_point p256_add_affine_var(p256_point a, p256_affine b) {
  const p256_field z2 = p256_field_square_inline(a.z);
  const p256_field z3 = p256_field_mul_inline(z2, a.z);
  if (p256_is_infinity(a)) return p256_point_of(b);
  const p256_affine aligned = {p256_field_mul_inline(b.x, z2), p256_field_mul_inline(b.y, z3)};
  return p256_add_aligned_var(a, aligned);
}

/* Gives two finite points the same z, by rewriting a and returning b's new x and y. */
KERNEL_FN p256_affine p256_align(p256_point* a, p256_point b) {
  const p256_affine new_a = p256_rescale(a->x, a->y, b.z);
  const p256_affine new_b = p256_rescale(b.x, b.y, a->z);
  a->x = new_a.x;
  a->y = new_a.y;
  a->z = p256_field_mul(a->z, b.z);
  return new_b;
}

/* a + b, for any points. */
KERNEL_FN p256_point p256_add_var(p256_point a, p256_point b) {
  if (p256_is_infinity(a)) return b;
  if (p256_is_infinity(b)) return a;
  const p256_affine aligned = p256_align(&a, b);
  return p256_add_aligned_var(a, aligned);
}

/* Finds the point that a key names. For a compressed key, only the lowest bit of y counts. Returns false if a
 * coordinate is not below p, or there is no such point. */
KERNEL_FN bool p256_decode_key_var(p256_affine* out, u256 x, u256 y, bool compressed) {
  if (!u256_less(x, p256_prime()) || !u256_less(y, p256_prime())) return false;
  out->x = p256_field_from_number(x);
  const p256_field y_squared = p256_field_add(p256_curve_cubic(out->x, p256_field_one()), p256_curve_b());
  if (compressed) {
    out->y = p256_field_square_root(y_squared);
    if ((p256_field_to_number(out->y).limb[0] ^ y.limb[0]) & 1) out->y = p256_field_negate(out->y);
  } else {
    out->y = p256_field_from_number(y);
  }
  return u256_equal(p256_field_square(out->y), y_squared);
}
