/* Scalars: integers modulo the group's order n, and their digits. */
#pragma once

#include "gpu/kernels/p256/inverse.h"
#include "gpu/kernels/p256/product.h"

KERNEL_FN u256 p256_order(void) {
  return u256_of(0xFFFFFFFF, 0, 0xFFFFFFFF, 0xFFFFFFFF, 0xBCE6FAAD, 0xA7179E84, 0xF3B9CAC2, 0xFC632551);
}

/* 1 / n mod 2^32. */
#define P256_ORDER_INVERSE 0x11FF43B1U

KERNEL_FN bool p256_scalar_in_range(u256 a) { return !u256_is_zero(a) && u256_less(a, p256_order()); }

/* a * b / 2^256 mod n, for any a and for b below n. With q = a * b / n mod 2^256, found a limb at a time, that is the
 * difference between the high halves of a * b and q * n. */
KERNEL_CALLED_FN u256 p256_scalar_mul(u256 a, u256 b) {
  const u256 n = p256_order();
  const u512 product = u256_mul(a, b);
  u256 multiple = u256_small(0); /* Of n, without the low limbs that already match the product's. */
  KERNEL_UNROLL
  for (int i = 0; i < 8; ++i) {
    const u32 q = (product.limb[i] - multiple.limb[0]) * P256_ORDER_INVERSE;
    u64 column = 0;
    KERNEL_UNROLL
    for (int j = 0; j < 8; ++j) {
      column = (column >> 32) + (u64)q * n.limb[j] + multiple.limb[j];
      if (j > 0) multiple.limb[j - 1] = (u32)column;
    }
    multiple.limb[7] = (u32)(column >> 32);
  }
  return u256_sub_mod(u512_high_half(product), multiple, n);
}

/* 2^256 / a mod n, for a below n: multiplying by this divides by a. */
KERNEL_FN u256 p256_scalar_invert_var(u256 a) {
  const u256 two_to_256 = u256_of(0, 0xFFFFFFFF, 0, 0, 0x43190552, 0x58E8617B, 0x0C46353D, 0x039CDAAF);
  return u256_divide_mod_var(two_to_256, a, p256_order(), P256_ORDER_INVERSE);
}

/* A scalar as odd signed digits, to be read from the top. An odd k below 2^256 is the sum of +2^i or -2^i over 256
 * places, as the bits of (k + 2^256 - 1) / 2 say, and any run of those places adds up to an odd digit. An even k is
 * read as -(n - k). So no digit is 0, no carry passes between digits, and every thread does the same work. */
typedef struct {
  u256 signs;
  bool negated;
} p256_digits;

typedef struct {
  u32 index; /* The digit's magnitude is 2 * index + 1. */
  bool negative;
} p256_digit;

/* Takes a scalar below n. */
KERNEL_FN p256_digits p256_digits_of(u256 k) {
  const bool even = (k.limb[0] & 1) == 0;
  const p256_digits digits = {u256_halve(u256_select(even, u256_sub(p256_order(), k), k), 1), even};
  return digits;
}

/* Removes the top `width` places, from 1 to 31 of them. */
KERNEL_FN p256_digit p256_digits_take(p256_digits* digits, u32 width) {
  const u32 top = digits->signs.limb[7];
  const bool below_zero = top >> 31 == 0;
  const p256_digit digit = {((below_zero ? ~top : top) & 0x7FFFFFFF) >> (32 - width), below_zero != digits->negated};
  digits->signs = u256_shift_left(digits->signs, width);
  return digit;
}
