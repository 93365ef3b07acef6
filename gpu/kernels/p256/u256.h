/* Unsigned integers of 256 and 512 bits, held in registers: every index is a constant once the loops are unrolled. */
#pragma once

#include "gpu/kernels/limb.h"

/* The least significant limb comes first. The alignment lets a GPU move four limbs at a time. */
typedef struct __attribute__((aligned(16))) {
  u32 limb[8];
} u256;

typedef struct {
  u32 limb[16];
} u512;

/* Takes the most significant limb first, as numbers are written. */
KERNEL_FN u256 u256_of(u32 l7, u32 l6, u32 l5, u32 l4, u32 l3, u32 l2, u32 l1, u32 l0) {
  const u256 out = {{l0, l1, l2, l3, l4, l5, l6, l7}};
  return out;
}

KERNEL_FN u256 u256_small(u32 value) { return u256_of(0, 0, 0, 0, 0, 0, 0, value); }

/* The number whose big-endian bytes were loaded into `bytes` as they lay. */
KERNEL_FN u256 u256_from_big_endian(u256 bytes) {
  u256 out;
  KERNEL_UNROLL
  for (int i = 0; i < 8; ++i) out.limb[i] = limb_swap_bytes(bytes.limb[7 - i]);
  return out;
}

KERNEL_FN u256 u512_high_half(u512 a) {
  u256 out;
  KERNEL_UNROLL
  for (int i = 0; i < 8; ++i) out.limb[i] = a.limb[8 + i];
  return out;
}

KERNEL_FN bool u256_equal(u256 a, u256 b) {
  u32 difference = 0;
  KERNEL_UNROLL
  for (int i = 0; i < 8; ++i) difference |= a.limb[i] ^ b.limb[i];
  return difference == 0;
}

KERNEL_FN bool u256_is_zero(u256 a) { return u256_equal(a, u256_small(0)); }

KERNEL_FN u256 u256_select(bool condition, u256 if_true, u256 if_false) {
  u256 out;
  KERNEL_UNROLL
  for (int i = 0; i < 8; ++i) out.limb[i] = condition ? if_true.limb[i] : if_false.limb[i];
  return out;
}

/* a if `mask` is all ones, and 0 if it is 0. */
KERNEL_FN u256 u256_masked(u256 a, u32 mask) {
  KERNEL_UNROLL
  for (int i = 0; i < 8; ++i) a.limb[i] &= mask;
  return a;
}

/* a * 2^count mod 2^256, for a count from 1 to 31. */
KERNEL_FN u256 u256_shift_left(u256 a, u32 count) {
  KERNEL_UNROLL
  for (int i = 7; i > 0; --i) a.limb[i] = limb_shift_left(a.limb[i], a.limb[i - 1], count);
  a.limb[0] <<= count;
  return a;
}

/* (a + top_bit * 2^256) / 2, rounded down. */
KERNEL_FN u256 u256_halve(u256 a, u32 top_bit) {
  KERNEL_UNROLL
  for (int i = 0; i < 8; ++i) a.limb[i] = limb_shift_left(i < 7 ? a.limb[i + 1] : top_bit, a.limb[i], 31);
  return a;
}

/* a + b mod 2^256. */
KERNEL_FN u256 u256_add(u256 a, u256 b) {
  limb_carry carry;
  a.limb[0] = limb_add_start(&carry, a.limb[0], b.limb[0]);
  KERNEL_UNROLL
  for (int i = 1; i < 7; ++i) a.limb[i] = limb_add_next(&carry, a.limb[i], b.limb[i]);
  a.limb[7] = limb_add_end(&carry, a.limb[7], b.limb[7]);
  return a;
}

/* a + b mod 2^256, and the carry as 0 or 1. */
KERNEL_FN u256 u256_add_carry(u256 a, u256 b, u32* carry_bit) {
  limb_carry carry;
  a.limb[0] = limb_add_start(&carry, a.limb[0], b.limb[0]);
  KERNEL_UNROLL
  for (int i = 1; i < 8; ++i) a.limb[i] = limb_add_next(&carry, a.limb[i], b.limb[i]);
  *carry_bit = limb_add_end(&carry, 0, 0);
  return a;
}

/* a - b mod 2^256, and the borrow as 0 or all ones. */
KERNEL_FN u256 u256_sub_borrow(u256 a, u256 b, u32* borrow_mask) {
  limb_carry borrow;
  a.limb[0] = limb_sub_start(&borrow, a.limb[0], b.limb[0]);
  KERNEL_UNROLL
  for (int i = 1; i < 8; ++i) a.limb[i] = limb_sub_next(&borrow, a.limb[i], b.limb[i]);
  *borrow_mask = limb_sub_end(&borrow, 0, 0);
  return a;
}

/* a - b mod 2^256. */
KERNEL_FN u256 u256_sub(u256 a, u256 b) {
  limb_carry borrow;
  a.limb[0] = limb_sub_start(&borrow, a.limb[0], b.limb[0]);
  KERNEL_UNROLL
  for (int i = 1; i < 7; ++i) a.limb[i] = limb_sub_next(&borrow, a.limb[i], b.limb[i]);
  a.limb[7] = limb_sub_end(&borrow, a.limb[7], b.limb[7]);
  return a;
}

KERNEL_FN bool u256_less(u256 a, u256 b) {
  u32 borrow;
  u256_sub_borrow(a, b, &borrow);
  return borrow != 0;
}

/* a - b, plus the modulus if that is negative. */
KERNEL_FN u256 u256_sub_mod(u256 a, u256 b, u256 modulus) {
  u32 borrow;
  const u256 difference = u256_sub_borrow(a, b, &borrow);
  return u256_add(difference, u256_masked(modulus, borrow));
}
