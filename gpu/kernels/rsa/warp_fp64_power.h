/* The secret power of power.h on the FP64 units, with its table in shared memory. A group must be one warp. Constant
 * time. */
#pragma once

#include "gpu/kernels/rsa/number.h"
#include "gpu/kernels/rsa/warp_fp64_convert.h"

/* The table keeps within 20 KB, so that each of a multiprocessor's four schedulers has two warps or more. */
#define RSA_FP64_WINDOW_BITS (RSA_OWN_DIGITS <= 5 ? 4 : 3)
#define RSA_FP64_TABLE_SIZE (1U << RSA_FP64_WINDOW_BITS)

/* A lane reads only what it wrote itself, so there is no barrier. */
static __shared__ double rsa_fp64_table[RSA_FP64_TABLE_SIZE][RSA_OWN_DIGITS][32];

KERNEL_FN void rsa_fp64_set_entry(u32 index, const rsa_fp64_number* x) {
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) *(volatile double*)&rsa_fp64_table[index][k][threadIdx.x] = x->digit[k];
}

/* Entry i becomes base^i, given x = base^0, which is spoilt. */
KERNEL_FN void rsa_fp64_fill_table(const rsa_fp64_modulus* m, rsa_fp64_number* x, const rsa_fp64_number* base) {
  rsa_fp64_set_entry(0, x);
  KERNEL_NO_UNROLL
  for (u32 i = 1; i < RSA_FP64_TABLE_SIZE; ++i) {
    rsa_fp64_multiply(m, x, x, base);
    rsa_fp64_set_entry(i, x);
  }
}

KERNEL_FN void rsa_fp64_wipe_table(void) {
  const rsa_fp64_number zero = {};
  KERNEL_NO_UNROLL
  for (u32 i = 0; i < RSA_FP64_TABLE_SIZE; ++i) rsa_fp64_set_entry(i, &zero);
}

/* The window that starts at this bit. The top one may reach beyond the exponent's limbs. */
KERNEL_FN u32 rsa_fp64_window(const u32* exponent, u32 limbs, u32 bit) {
  const u32 above = bit / 32 + 1 < limbs ? exponent[bit / 32 + 1] : 0;
  return __funnelshift_r(exponent[bit / 32], above, bit) % RSA_FP64_TABLE_SIZE;
}

/* Picks an entry by reading them all. */
KERNEL_FN void rsa_fp64_look_up(rsa_fp64_number* out, u32 window) {
  int low[RSA_OWN_DIGITS] = {};
  int high[RSA_OWN_DIGITS] = {};
  KERNEL_UNROLL
  for (u32 i = 0; i < RSA_FP64_TABLE_SIZE; ++i) {
    const int mask = (int)rsa_mask_if_zero(window ^ i);
    KERNEL_UNROLL
    for (int k = 0; k < RSA_OWN_DIGITS; ++k) {
      low[k] |= __double2loint(rsa_fp64_table[i][k][threadIdx.x]) & mask;
      high[k] |= __double2hiint(rsa_fp64_table[i][k][threadIdx.x]) & mask;
    }
  }
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) out->digit[k] = __hiloint2double(high[k], low[k]);
}

/* Under the primes, the digits' R exceeds the limbs' by a power of two. This takes x in Montgomery form mod n, and
 * gives x and 1 in that form times that power, so that splitting them gives the digits' Montgomery form. */
KERNEL_FN void rsa_fp64_rescale(const rsa_team* team, const rsa_modulus* n, rsa_number* x, rsa_number* one,
                                const rsa_number* r_squared) {
  const u32 bit = RSA_SPARE_BITS * team->size / 2;
  KERNEL_UNROLL
  for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) one->limb[i] = team->first_limb + i == bit / 32 ? 1U << bit % 32 : 0;
  rsa_multiply(n, one, one, r_squared);
  rsa_multiply(n, x, x, one);
}

/* As rsa_secret_power, but x and `one` are in the digits' Montgomery form, and the result is a plain number, at most
 * its modulus. */
KERNEL_FN void rsa_fp64_secret_power(const rsa_team* team, const rsa_modulus* pair, rsa_number* x,
                                     const rsa_number* one, const u32* exponents) {
  rsa_fp64_modulus m;
  rsa_fp64_modulus_prepare(pair, &m);
  rsa_fp64_number power;
  rsa_fp64_number entry;
  rsa_fp64_from_limbs(pair, &m, &power, one);
  rsa_fp64_from_limbs(pair, &m, &entry, x);
  rsa_fp64_fill_table(&m, &power, &entry);

  const u32 limbs = rsa_limbs(team) / 2;
  const u32* exponent = exponents + team->first_half * limbs;
  u32 bit = (32 * limbs - 1) / RSA_FP64_WINDOW_BITS * RSA_FP64_WINDOW_BITS;
  rsa_fp64_look_up(&power, rsa_fp64_window(exponent, limbs, bit));
  KERNEL_NO_UNROLL_DO
  do {
    bit -= RSA_FP64_WINDOW_BITS;
    const u32 window = rsa_fp64_window(exponent, limbs, bit);
    KERNEL_NO_UNROLL
    for (u32 i = 0; i < RSA_FP64_WINDOW_BITS; ++i) rsa_fp64_square(&m, &power, &power);
    rsa_fp64_look_up(&entry, window);
    rsa_fp64_multiply(&m, &power, &power, &entry);
  } while (bit > 0);
  rsa_fp64_wipe_table();
  rsa_fp64_divide_by_r(pair, &m, x, &power);
}
