/* The field of P-256: integers modulo p = 2^256 - 2^224 + 2^192 + 2^96 - 1.
 *
 * An element x is held as x * R mod p, with R = -2^256. This is Montgomery's form but for the sign, which makes a
 * reduction end in a masked addition, and that is cheaper than the usual comparison and choice. Functions take and
 * give values below p unless they say otherwise. */
#pragma once

#include "gpu/kernels/p256/inverse.h"
#include "gpu/kernels/p256/product.h"

typedef u256 p256_field;

KERNEL_FN u256 p256_prime(void) { return u256_of(0xFFFFFFFF, 1, 0, 0, 0, 0xFFFFFFFF, 0xFFFFFFFF, 0xFFFFFFFF); }

KERNEL_FN p256_field p256_field_one(void) {
  return u256_of(0xFFFFFFFE, 2, 0, 0, 1, 0xFFFFFFFF, 0xFFFFFFFF, 0xFFFFFFFE);
}

KERNEL_FN u256 p256_r_squared(void) {
  return u256_of(4, 0xFFFFFFFD, 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFB, 0xFFFFFFFF, 0, 3);
}

/* b may also be p. */
KERNEL_FN p256_field p256_field_sub(p256_field a, p256_field b) { return u256_sub_mod(a, b, p256_prime()); }

/* p - a, which for 0 is p itself. The low three limbs of p are all ones, and never borrow. */
KERNEL_FN p256_field p256_field_negate(p256_field a) {
  const u256 p = p256_prime();
  limb_carry borrow;
  KERNEL_UNROLL
  for (int i = 0; i < 3; ++i) a.limb[i] = ~a.limb[i];
  a.limb[3] = limb_sub_start(&borrow, p.limb[3], a.limb[3]);
  KERNEL_UNROLL
  for (int i = 4; i < 7; ++i) a.limb[i] = limb_sub_next(&borrow, p.limb[i], a.limb[i]);
  a.limb[7] = limb_sub_end(&borrow, p.limb[7], a.limb[7]);
  return a;
}

KERNEL_FN p256_field p256_field_add(p256_field a, p256_field b) { return p256_field_sub(a, p256_field_negate(b)); }

KERNEL_FN p256_field p256_field_halve(p256_field a) {
  u32 carry;
  const u256 even = u256_add_carry(a, u256_masked(p256_prime(), 0 - (a.limb[0] & 1)), &carry);
  return u256_halve(even, carry);
}

/* t / R mod p, for t below p * 2^256. With q = t / p mod 2^256, that is (q * p - t) / 2^256, which lies between -p and
 * p. The low half of q * (p + 1) - t is q itself, and p + 1 = 2^96 + 2^192 + (2^32 - 1) * 2^224, so each limb of q
 * follows from lower ones, and nothing needs multiplying. */
KERNEL_FN p256_field p256_field_reduce(u512 t) {
  limb_carry carry;
  u32 q[8];

  /* The low half of q * 2^96 - t. */
  q[0] = limb_sub_start(&carry, 0, t.limb[0]);
  KERNEL_UNROLL
  for (int i = 1; i < 8; ++i) q[i] = limb_sub_next(&carry, i < 3 ? 0 : q[i - 3], t.limb[i]);
  const u32 low_borrow = limb_sub_end(&carry, 0, 0);

  /* Plus q * 2^192, which completes q but for one term of its last limb. */
  u256 high;
  q[6] = limb_add_start(&carry, q[6], q[0]);
  const u32 partial_q7 = limb_add_next(&carry, q[7], q[1]);
  q[7] = partial_q7 - q[0];
  KERNEL_UNROLL
  for (int i = 0; i < 6; ++i) high.limb[i] = limb_add_next(&carry, q[i + 2], i < 3 ? q[i + 5] : 0);
  high.limb[6] = limb_add_end(&carry, 0, 0);
  high.limb[7] = 0;

  /* Plus q * 2^256 - q * 2^224. */
  u256 top;
  limb_sub_start(&carry, partial_q7, q[0]);
  KERNEL_UNROLL
  for (int i = 0; i < 7; ++i) top.limb[i] = limb_sub_next(&carry, q[i], q[i + 1]);
  top.limb[7] = limb_sub_end(&carry, q[7], 0);
  high = u256_add(high, top);

  /* Less the high half of t. */
  limb_sub_start(&carry, 0, low_borrow);
  KERNEL_UNROLL
  for (int i = 0; i < 8; ++i) high.limb[i] = limb_sub_next(&carry, high.limb[i], t.limb[8 + i]);
  return u256_add(high, u256_masked(p256_prime(), limb_sub_end(&carry, 0, 0)));
}

/* One of a and b may be any 256-bit number. The `_inline` forms are for the inner loops, where a call's moves count. */
KERNEL_FN p256_field p256_field_mul_inline(p256_field a, p256_field b) { return p256_field_reduce(u256_mul(a, b)); }
KERNEL_CALLED_FN p256_field p256_field_mul(p256_field a, p256_field b) { return p256_field_mul_inline(a, b); }

KERNEL_FN p256_field p256_field_square_inline(p256_field a) { return p256_field_reduce(u256_square(a)); }
KERNEL_CALLED_FN p256_field p256_field_square(p256_field a) { return p256_field_square_inline(a); }

/* ab - cd for two products of elements, with one reduction instead of two. */
KERNEL_FN p256_field p256_field_reduce_difference(u512 ab, u512 cd) {
  limb_carry carry;
  ab.limb[0] = limb_sub_start(&carry, ab.limb[0], cd.limb[0]);
  KERNEL_UNROLL
  for (int i = 1; i < 16; ++i) ab.limb[i] = limb_sub_next(&carry, ab.limb[i], cd.limb[i]);
  const u256 correction = u256_masked(p256_prime(), limb_sub_end(&carry, 0, 0));
  const u256 high = u256_add(u512_high_half(ab), correction);
  KERNEL_UNROLL
  for (int i = 0; i < 8; ++i) ab.limb[8 + i] = high.limb[i];
  return p256_field_reduce(ab);
}

/* The element for any 256-bit number. */
KERNEL_FN p256_field p256_field_from_number(u256 a) { return p256_field_mul(a, p256_r_squared()); }

KERNEL_FN u256 p256_field_to_number(p256_field a) { return p256_field_mul(a, u256_small(1)); }

/* 1 / a, or 0 for 0. */
KERNEL_FN p256_field p256_field_invert_var(p256_field a) {
  return u256_divide_mod_var(p256_r_squared(), a, p256_prime(), 0xFFFFFFFF);
}

/* a^((p + 1) / 4), which is a square root of a if it has one. In binary the exponent is 32 ones, then a one at each of
 * 32 and 128 places further down, then 94 zeros. One loop does it all, to keep the code small. */
KERNEL_FN p256_field p256_field_square_root(p256_field a) {
  p256_field power = a;
  KERNEL_NO_UNROLL
  for (u32 step = 0; step < 8; ++step) {
    /* The first five steps each double the run of ones. */
    const p256_field factor = u256_select(step < 5, power, a);
    const u32 squarings = step <= 5 ? 1U << step : step == 6 ? 96 : 94;
    KERNEL_NO_UNROLL
    for (u32 i = 0; i < squarings; ++i) power = p256_field_square_inline(power);
    if (step < 7) power = p256_field_mul(power, factor);
  }
  return power;
}
