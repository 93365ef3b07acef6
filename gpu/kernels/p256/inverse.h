/* Division modulo an odd 256-bit number, by the division steps of Bernstein and Yang ("Fast constant-time gcd
 * computation and modular inversion", 2019). It costs a third of an exponentiation modulo p, and a sixth of one modulo
 * n. Steps are taken 30 at a time on the low limbs alone, and then applied to the whole numbers as one matrix. */
#pragma once

#include "gpu/kernels/p256/u256.h"

#define SIGNED30_MASK 0x3FFFFFFF

/* The sum of limb[i] * 2^(30 * i). Only the last limb may be negative. */
typedef struct {
  s32 limb[9];
} signed30;

/* n steps turn (f, g) into (u * f + v * g, q * f + r * g) / 2^n. No row's magnitudes sum to over 2^n. */
typedef struct {
  s32 u, v, q, r;
} step_matrix;

KERNEL_FN signed30 signed30_from_u256(u256 a) {
  signed30 out;
  out.limb[0] = (s32)(a.limb[0] & SIGNED30_MASK);
  KERNEL_UNROLL
  for (int i = 1; i < 8; ++i) out.limb[i] = (s32)(limb_shift_left(a.limb[i], a.limb[i - 1], 2 * i) & SIGNED30_MASK);
  out.limb[8] = (s32)(a.limb[7] >> 16);
  return out;
}

/* Takes a number from 0 to 2^256 - 1. */
KERNEL_FN u256 signed30_to_u256(signed30 a) {
  u256 out;
  KERNEL_UNROLL
  for (int i = 0; i < 8; ++i) out.limb[i] = (u32)a.limb[i] >> 2 * i | (u32)a.limb[i + 1] << (30 - 2 * i);
  return out;
}

KERNEL_FN bool signed30_is_zero(signed30 a) {
  s32 bits = 0;
  KERNEL_UNROLL
  for (int i = 0; i < 9; ++i) bits |= a.limb[i];
  return bits == 0;
}

/* -1 if a is negative, and otherwise 0. */
KERNEL_FN s32 signed30_sign_mask(signed30 a) { return a.limb[8] >> 31; }

/* (x * a + y * b + z * c) / 2^30, for a sum that 2^30 divides. */
KERNEL_FN signed30 signed30_combine(s32 x, signed30 a, s32 y, signed30 b, s32 z, signed30 c) {
  signed30 out;
  s64 column = 0;
  KERNEL_UNROLL
  for (int i = 0; i < 9; ++i) {
    column += (s64)x * a.limb[i] + (s64)y * b.limb[i] + (s64)z * c.limb[i];
    if (i > 0) out.limb[i - 1] = (s32)(column & SIGNED30_MASK);
    column >>= 30;
  }
  out.limb[8] = (s32)column;
  return out;
}

/* sign * (a, plus the modulus if a is negative), for a sign of 1 or -1. */
KERNEL_FN signed30 signed30_lift(signed30 a, signed30 modulus, s32 sign) {
  const s32 negative = signed30_sign_mask(a);
  s32 carry = 0;
  KERNEL_UNROLL
  for (int i = 0; i < 9; ++i) {
    const s32 sum = sign * (a.limb[i] + (modulus.limb[i] & negative)) + carry;
    a.limb[i] = i < 8 ? sum & SIGNED30_MASK : sum;
    carry = sum >> 30;
  }
  return a;
}

/* (x * d + y * e) / 2^30 modulo the modulus. Takes and gives numbers between -2 * modulus and the modulus. */
KERNEL_FN signed30 signed30_combine_mod(s32 x, signed30 d, s32 y, signed30 e, signed30 modulus, u32 modulus_inverse) {
  /* This many moduli bring a negative d or e above -modulus. Up to 2^30 - 1 fewer clear the sum's low bits. */
  const s32 lift = (x & signed30_sign_mask(d)) + (y & signed30_sign_mask(e));
  const u32 low = (u32)x * (u32)d.limb[0] + (u32)y * (u32)e.limb[0];
  const s32 excess = (s32)((low * modulus_inverse + (u32)lift) & SIGNED30_MASK);
  return signed30_combine(x, d, y, e, lift - excess, modulus);
}

/* Takes 15 steps on the low limbs of f and g. `delta` is the paper's, less a half. There are no branches, so a warp's
 * threads stay together. A row's entries are above -2^15 and at most 2^15, so they share one word. */
KERNEL_FN step_matrix divide_15_steps(s32* delta, u32* f, u32* g) {
  u32 f_row = 1, g_row = 1 << 16;
  KERNEL_UNROLL
  for (int i = 0; i < 15; ++i) {
    const u32 odd = *g & 1;
    const bool swap = odd && *delta >= 0;
    const u32 multiple = swap ? 0xFFFFFFFF : odd;
    const u32 next_f = swap ? *g : *f;
    const u32 next_f_row = swap ? g_row : f_row;
    *g = (*g + multiple * *f) >> 1;
    g_row += multiple * f_row;
    *f = next_f;
    f_row = next_f_row << 1;
    *delta = swap ? -*delta : *delta + 1;
  }
  f_row += 0x7FFF7FFF;
  g_row += 0x7FFF7FFF;
  const step_matrix out = {(s32)(f_row & 0xFFFF) - 0x7FFF, (s32)(f_row >> 16) - 0x7FFF, (s32)(g_row & 0xFFFF) - 0x7FFF,
                           (s32)(g_row >> 16) - 0x7FFF};
  return out;
}

KERNEL_FN step_matrix divide_30_steps(s32* delta, u32 f, u32 g) {
  const step_matrix a = divide_15_steps(delta, &f, &g);
  const step_matrix b = divide_15_steps(delta, &f, &g);
  const step_matrix out = {b.u * a.u + b.v * a.q, b.u * a.v + b.v * a.r, b.q * a.u + b.r * a.q, b.q * a.v + b.r * a.r};
  return out;
}

/* numerator / denominator modulo an odd prime, or 0 if the denominator is 0. Both must be below the prime.
 * `modulus_inverse` is 1 / prime mod 2^32. */
KERNEL_FN u256 u256_divide_mod_var(u256 numerator, u256 denominator, u256 prime, u32 modulus_inverse) {
  const signed30 zero = signed30_from_u256(u256_small(0));
  const signed30 modulus = signed30_from_u256(prime);
  /* Throughout, (d, e) = (f, g) * numerator / denominator. At the end g is 0, and f is 1 or -1. */
  signed30 f = modulus, g = signed30_from_u256(denominator);
  signed30 d = zero, e = signed30_from_u256(numerator);
  s32 delta = 0;
  KERNEL_NO_UNROLL
  while (!signed30_is_zero(g)) {
    const step_matrix m = divide_30_steps(&delta, (u32)f.limb[0], (u32)g.limb[0]);
    const signed30 next_f = signed30_combine(m.u, f, m.v, g, 0, zero);
    g = signed30_combine(m.q, f, m.r, g, 0, zero);
    f = next_f;
    const signed30 next_d = signed30_combine_mod(m.u, d, m.v, e, modulus, modulus_inverse);
    e = signed30_combine_mod(m.q, d, m.r, e, modulus, modulus_inverse);
    d = next_d;
  }
  d = signed30_lift(d, modulus, signed30_sign_mask(f) | 1);
  return signed30_to_u256(signed30_lift(d, modulus, 1));
}
