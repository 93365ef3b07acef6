/* Products of 256-bit integers. The limb products that start at even and at odd positions are summed apart, so that
 * each is one multiply-add on a pair of registers, and the two sums are added at the end. */
#pragma once

#include "gpu/kernels/p256/u256.h"

/* Adds a[j] * b to sum[j] and sum[j + 1], for j = first, first + 2 ... up to 7. Rows must come in rising order. A row
 * that ends with a[7] then ends on a pair that holds at most a carry, and so cannot overflow. One that ends with a[6]
 * leaves its carry in the next pair, which is still empty. */
KERNEL_FN void product_add_row(u32* sum, u256 a, int first, u32 b) {
  if (first > 7) return;
  limb_carry carry = 0;
  KERNEL_UNROLL
  for (int j = first; j < 8; j += 2) {
    if (j == first) {
      limb_mad_start(&carry, &sum[j], &sum[j + 1], a.limb[j], b);
    } else if (j < 7) {
      limb_mad_next(&carry, &sum[j], &sum[j + 1], a.limb[j], b);
    } else {
      limb_mad_end(&carry, &sum[j], &sum[j + 1], a.limb[j], b);
    }
  }
  if (first % 2 == 0) sum[8] = limb_add_end(&carry, 0, 0);
}

/* even + odd, where `even` is 0 or `odd` is 0 in each limb below `first`, and the sum has no limb above `last`. */
KERNEL_FN u512 product_merge(u512 even, u512 odd, int first, int last) {
  limb_carry carry = 0;
  KERNEL_UNROLL
  for (int i = 0; i <= last; ++i) {
    if (i < first) {
      even.limb[i] |= odd.limb[i];
    } else if (i == first) {
      even.limb[i] = limb_add_start(&carry, even.limb[i], odd.limb[i]);
    } else if (i < last) {
      even.limb[i] = limb_add_next(&carry, even.limb[i], odd.limb[i]);
    } else {
      even.limb[i] = limb_add_end(&carry, even.limb[i], odd.limb[i]);
    }
  }
  return even;
}

KERNEL_FN u512 u256_mul(u256 a, u256 b) {
  u512 sums[2] = {{{0}}, {{0}}};
  KERNEL_UNROLL
  for (int j = 0; j < 8; ++j) limb_mul_wide(&sums[j % 2].limb[j], &sums[j % 2].limb[j + 1], a.limb[j], b.limb[0]);
  KERNEL_UNROLL
  for (int i = 1; i < 8; ++i) {
    product_add_row(&sums[i % 2].limb[i], a, 0, b.limb[i]);
    product_add_row(&sums[1 - i % 2].limb[i], a, 1, b.limb[i]);
  }
  return product_merge(sums[0], sums[1], 1, 15);
}

/* Sums the 28 products of unlike limbs, doubles them, and adds the 8 squares. */
KERNEL_FN u512 u256_square(u256 a) {
  u512 sums[2] = {{{0}}, {{0}}};
  KERNEL_UNROLL
  for (int j = 1; j < 8; ++j) limb_mul_wide(&sums[j % 2].limb[j], &sums[j % 2].limb[j + 1], a.limb[j], a.limb[0]);
  KERNEL_UNROLL
  for (int i = 1; i < 7; ++i) {
    product_add_row(&sums[1].limb[i], a, i + 1, a.limb[i]);
    product_add_row(&sums[0].limb[i], a, i + 2, a.limb[i]);
  }
  u512 out = product_merge(sums[0], sums[1], 2, 14);
  KERNEL_UNROLL
  for (int i = 15; i > 0; --i) out.limb[i] = limb_shift_left(out.limb[i], out.limb[i - 1], 1);

  limb_carry carry;
  u32 high;
  limb_mul_wide(&out.limb[0], &high, a.limb[0], a.limb[0]);
  out.limb[1] = limb_add_start(&carry, out.limb[1], high);
  KERNEL_UNROLL
  for (int i = 1; i < 7; ++i) limb_mad_next(&carry, &out.limb[2 * i], &out.limb[2 * i + 1], a.limb[i], a.limb[i]);
  limb_mad_end(&carry, &out.limb[14], &out.limb[15], a.limb[7], a.limb[7]);
  return out;
}
