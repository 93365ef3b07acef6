/* The four kinds of RSA request, from operands to receipt. Timing depends on the size class, on e and on the count of
 * operands, and on nothing else. */
#pragma once

#include "gpu/kernels/rsa/power.h"
#include "gpu/kernels/rsa/request.h"
#if defined(RSA_ON_FP64)
#include "gpu/kernels/rsa/warp_fp64_power.h"
#endif

/* out = x^e mod n, below n. */
KERNEL_FN void rsa_raise_to_e(const rsa_request* request, rsa_number* out, const rsa_number* x) {
  rsa_number base;
  rsa_multiply(&request->n, &base, x, &request->r_squared);
  rsa_public_power(&request->team, &request->n, out, &base, request->e);
  rsa_divide_by_r(&request->n, out, out);
  rsa_reduce(&request->n, out);
  rsa_wipe(&base);
}

/* out = the product of the operands from `first` on, mod n, below n. Each of k multiplications divides by R, so the
 * product starts from R^k, which takes far fewer steps than converting every factor. */
KERNEL_FN void rsa_multiply_operands(rsa_request* request, rsa_number* out, u32 first) {
  rsa_public_power(&request->team, &request->n, out, &request->r_squared, request->operand_count - first);
  rsa_divide_by_r(&request->n, out, out);
  rsa_number step = request->r_squared;
  u32 index = first;
  KERNEL_NO_UNROLL_DO
  do {
    rsa_read_operand(request, &step, index);
    rsa_multiply_unrolled(&request->n, &step, out, &step);
    if (index < request->operand_count) *out = step;
  } while (rsa_any_team(&request->team, ++index < request->operand_count));
  rsa_reduce(&request->n, out);
  rsa_wipe(&step);
}

/* Takes x in Montgomery form mod n to Montgomery form mod p and q. That is a division by the primes' R, since n's R is
 * its square, so the primes need no constants of their own. */
KERNEL_FN void rsa_split(const rsa_team* team, const rsa_modulus* primes, rsa_number* x) {
  rsa_number lower;
  rsa_spread_half(team, &lower, x, 0);
  rsa_spread_half(team, x, x, 1);
  rsa_divide_by_r(primes, &lower, &lower);
  rsa_add(primes, x, &lower, x);
  rsa_wipe(&lower);
}

/* From residues mod p and q to their number mod n, divided by R. Neither residue need be reduced. */
KERNEL_FN void rsa_recombine(rsa_request* request, rsa_number* x) {
  rsa_number sum = {{0}};
  rsa_number term;
  rsa_number unit;
  KERNEL_NO_UNROLL
  for (u32 which = 0; which < 2; ++which) {
    rsa_spread_half(&request->team, &term, x, which);
    rsa_clear_upper_half(&request->team, &term);
    rsa_read_key(request, &unit, RSA_KEY_P_UNIT + which);
    rsa_multiply(&request->n, &term, &term, &unit);
    rsa_reduce(&request->n, &term);
    rsa_add(&request->n, &sum, &term, &sum);
  }
  *x = sum;
  rsa_wipe(&sum);
  rsa_wipe(&term);
  rsa_wipe(&unit);
}

/* From x * R to x^(d - 1) / R, mod n. */
KERNEL_FN void rsa_raise_to_d_less_one(rsa_request* request, rsa_number* x) {
  const rsa_team* team = &request->team;
  rsa_modulus primes;
  rsa_read_key(request, &primes.value, RSA_KEY_PRIMES);
  rsa_modulus_prepare(team, &primes, 2);
  rsa_number one;
  rsa_read_key(request, &one, RSA_KEY_EXPONENTS); /* Only for the checksum: the power reads them window by window. */

  const KERNEL_GLOBAL u32* exponents = request->key + rsa_key_offset(RSA_KEY_EXPONENTS, rsa_limbs(team));
#if defined(RSA_ON_FP64)
  rsa_fp64_rescale(team, &request->n, x, &one, &request->r_squared);
  rsa_split(team, &primes, &one);
  rsa_split(team, &primes, x);
  rsa_fp64_secret_power(team, &primes, x, &one, exponents);
#else
  rsa_divide_by_r(&request->n, &one, &request->r_squared);
  rsa_split(team, &primes, &one);
  rsa_split(team, &primes, x);
  rsa_secret_power(team, &primes, x, &one, exponents);
  rsa_divide_by_r(&primes, x, x);
#endif
  rsa_read_public_key_again(request);
  rsa_recombine(request, x);
  rsa_wipe(&one);
  rsa_modulus_wipe(&primes);
}

KERNEL_FN void rsa_answer_public(rsa_request* request, KERNEL_GLOBAL rsa_receipt* output) {
  rsa_number x = {{0}};
  rsa_read_operand(request, &x, 0);
  rsa_raise_to_e(request, &x, &x);
  rsa_write_result(request, output, &x);
  rsa_end(request, output, 1);
}

/* With u = x * r^(e - 1), x^d = (u * r)^(d - 1) * u. So the primes only ever meet a blinded value, and nothing is
 * inverted. A prime that divides x does no harm. One that divides r spoils the result, which then fails the check. */
KERNEL_FN void rsa_answer_private(rsa_request* request, KERNEL_GLOBAL rsa_receipt* output) {
  const rsa_modulus* n = &request->n;
  rsa_number x = {{0}};
  rsa_number y = {{0}};
  rsa_number u;
  rsa_number other;
  rsa_read_operand(request, &x, 0);
  rsa_read_operand(request, &y, 1); /* Any random number is the Montgomery form of a random r. */

  rsa_public_power(&request->team, n, &u, &y, request->e - 1);
  rsa_multiply(n, &other, &x, &request->r_squared);
  rsa_multiply(n, &u, &u, &other);
  rsa_multiply(n, &y, &y, &u);
  rsa_raise_to_d_less_one(request, &y);
  rsa_multiply(n, &y, &y, &u);
  rsa_multiply(n, &y, &y, &request->r_squared);
  rsa_reduce(n, &y);

  /* A result that is wrong mod one prime would reveal the other, so it never leaves the thread. */
  rsa_raise_to_e(request, &other, &y);
  rsa_read_again(&request->team, &x, request->operands);
  const u32 is_right = rsa_mask_if_equal(&request->team, &other, &x);
  RSA_UNROLL
  for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) y.limb[i] &= is_right;
  rsa_write_result(request, output, &y);
  rsa_end(request, output, is_right & 1);
  rsa_wipe(&x);
  rsa_wipe(&u);
  rsa_wipe(&other);
}

KERNEL_FN void rsa_answer_product(rsa_request* request, KERNEL_GLOBAL rsa_receipt* output) {
  rsa_number product;
  rsa_multiply_operands(request, &product, 0);
  rsa_write_result(request, output, &product);
  rsa_end(request, output, 1);
}

KERNEL_FN void rsa_answer_product_check(rsa_request* request, KERNEL_GLOBAL rsa_receipt* output) {
  rsa_number power = {{0}};
  rsa_number product;
  rsa_read_operand(request, &power, 0);
  rsa_raise_to_e(request, &power, &power);
  rsa_multiply_operands(request, &product, 1);
  rsa_end(request, output, rsa_mask_if_equal(&request->team, &power, &product) & 1);
}
