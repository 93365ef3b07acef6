/* Powers of numbers in Montgomery form, in which x is held as x * R. Timing never depends on the base. */
#pragma once

#include "gpu/kernels/rsa/number.h"

/* Squares x if `squares`, and then multiplies it by base if `multiplies`. Teams that take their branches together may
 * differ in both, so each goes through the steps that any needs, and keeps the results of its own. */
KERNEL_FN void rsa_square_and_multiply(const rsa_team* team, const rsa_modulus* m, rsa_number* x,
                                       const rsa_number* base, bool squares, bool multiplies) {
  rsa_number step;
#if defined(RSA_IN_GROUPS)
  const u32 turns = 1 + rsa_any_team(team, multiplies);
  u32 turn = 0;
  KERNEL_NO_UNROLL_DO
  do {
    step = *x;
    if (turn == 1) step = *base;
    rsa_multiply(m, &step, x, &step);
    if (turn == 1 ? multiplies : squares) *x = step;
  } while (++turn < turns);
#else
  rsa_square(m, &step, x);
  if (squares) *x = step;
  if (rsa_any_team(team, multiplies)) {
    rsa_multiply(m, &step, x, base);
    if (multiplies) *x = step;
  }
#endif
  rsa_wipe(&step);
}

/* out = base^exponent, for a public exponent of at least 1. out must not be base. */
KERNEL_FN void rsa_public_power(const rsa_team* team, const rsa_modulus* m, rsa_number* out, const rsa_number* base,
                                u64 exponent) {
  u32 bit = 0;
  KERNEL_NO_UNROLL_DO
  do {
    ++bit;
  } while (rsa_any_team(team, exponent >> bit > 1));

  *out = *base;
  KERNEL_NO_UNROLL_DO
  do {
    const bool has_begun = exponent >> --bit > 1;
    rsa_square_and_multiply(team, m, out, base, has_begun, has_begun && (exponent >> bit & 1));
  } while (bit > 0);
}

/* Five bits would save 3% of the multiplications, but only this table fits in a lane's registers. */
#define RSA_WINDOW_BITS 4
#define RSA_TABLE_SIZE (1 << RSA_WINDOW_BITS)

/* table[i] = base^i, given x = base^0, which is spoilt. Entries enter at the end and move down, because an array stays
 * in registers only while every index is a constant. */
KERNEL_FN void rsa_fill_table(const rsa_modulus* m, rsa_number* table, rsa_number* x, const rsa_number* base) {
  RSA_UNROLL
  for (u32 i = 0; i < RSA_TABLE_SIZE; ++i) table[i] = *x;
  KERNEL_NO_UNROLL
  for (u32 filled = 1; filled < RSA_TABLE_SIZE; ++filled) {
    rsa_multiply(m, x, x, base);
    RSA_UNROLL
    for (u32 i = 0; i + 1 < RSA_TABLE_SIZE; ++i) table[i] = table[i + 1];
    table[RSA_TABLE_SIZE - 1] = *x;
  }
}

/* Picks for each half the entry that its exponent's window at this bit names, by reading every entry. */
KERNEL_FN void rsa_look_up(const rsa_team* team, rsa_number* out, const rsa_number* table,
                           const KERNEL_GLOBAL u32* exponents, u32 bit) {
  *out = table[0];
  for (u32 own = 0; own < RSA_OWN_HALVES; ++own) {
    const u32 word = exponents[(team->first_half + own) * (rsa_limbs(team) / 2) + bit / 32];
    const u32 window = (word >> bit % 32) % RSA_TABLE_SIZE;
    RSA_UNROLL
    for (u32 i = 1; i < RSA_TABLE_SIZE; ++i) rsa_copy_half_if(out, &table[i], own, rsa_mask_if_zero(window ^ i));
  }
}

/* Raises each half of x to its own secret exponent, under a pair of moduli. `one` is 1 in Montgomery form, and is
 * spoilt. Every window costs the same, leading zeros included. */
KERNEL_FN void rsa_secret_power(const rsa_team* team, const rsa_modulus* pair, rsa_number* x, rsa_number* one,
                                const KERNEL_GLOBAL u32* exponents) {
  rsa_number table[RSA_TABLE_SIZE];
  rsa_fill_table(pair, table, one, x);

  rsa_number entry;
  u32 bit = 32 * (rsa_limbs(team) / 2) - RSA_WINDOW_BITS;
  rsa_look_up(team, x, table, exponents, bit);
  KERNEL_NO_UNROLL_DO
  do {
    bit -= RSA_WINDOW_BITS;
    KERNEL_NO_UNROLL
    for (u32 i = 0; i < RSA_WINDOW_BITS; ++i) rsa_square(pair, x, x);
    rsa_look_up(team, &entry, table, exponents, bit);
    rsa_multiply_unrolled(pair, x, x, &entry);
  } while (bit > 0);

  rsa_wipe(&entry);
  RSA_UNROLL
  for (u32 i = 0; i < RSA_TABLE_SIZE; ++i) rsa_wipe(&table[i]);
}
