/* Montgomery multiplication across lanes. For each limb of b in turn, every lane adds that limb times its own limbs of
 * a, and then the first lane's quotient times its own limbs of the modulus; the whole sum then moves down a limb.
 * Carries stay in their lane until the end. Below, L is RSA_OWN_LIMBS, which must be even. */
#pragma once

#include "gpu/kernels/rsa/warp.h"

/* Short rows spend most of their time waiting: for the quotient's shuffle, and for the loop's branch. So they find two
 * quotients at once, at the price of two more multiplications, and take eight limbs of b in each pass. */
#define RSA_QUOTIENTS (RSA_OWN_LIMBS < 8 ? 2 : 1)
#define RSA_PASS_ROWS (RSA_OWN_LIMBS <= 4 ? 8 : RSA_OWN_LIMBS)

/* A lane's share of the sum, below 5 * 2^(32 L). Products at even and at odd places add up apart, so that each lands in
 * an aligned pair of registers as one IMAD.WIDE. Moving down a limb swaps the two roles and costs nothing. */
typedef struct {
  u32 even[RSA_OWN_LIMBS]; /* Places 0 to L - 1. */
  u32 odd[RSA_OWN_LIMBS];  /* Places 1 to L. */
  u32 top[2];              /* Places L and L + 1, counting the carries of one row. */
  u32 orphan;              /* Place 0: the upper word of the pair that the last move split. */
  u32 arrival;             /* Place L - 1: the word that the last move brought from the lane above. */
} rsa_sum;

/* Adds factor * x[i] for i = first, first + 2 and so on. With `chained`, the carry is added at the first place. */
KERNEL_FN void rsa_sum_add_alternate(rsa_sum* sum, limb_carry* carry, const rsa_number* x, u32 factor, int first,
                                     bool chained) {
  if (first >= RSA_OWN_LIMBS) return;
  const int parity = first % 2;
  u32* words = parity ? sum->odd : sum->even;
  KERNEL_UNROLL
  for (int i = first; i < RSA_OWN_LIMBS; i += 2) {
    if (i == first && !chained) {
      limb_mad_start(carry, &words[i - parity], &words[i - parity + 1], x->limb[i], factor);
    } else {
      limb_mad_next(carry, &words[i - parity], &words[i - parity + 1], x->limb[i], factor);
    }
  }
  sum->top[parity] = limb_add_end(carry, sum->top[parity], 0);
}

/* Adds factor times the limbs of x from `first` up. */
KERNEL_FN void rsa_sum_add_row(rsa_sum* sum, const rsa_number* x, u32 factor, int first) {
  limb_carry carry;
  rsa_sum_add_alternate(sum, &carry, x, factor, first, false);
  rsa_sum_add_alternate(sum, &carry, x, factor, first + 1, false);
}

/* The multiples of the modulus that clear the lowest limbs, given what the next row will add to the second limb. */
KERNEL_FN void rsa_sum_quotients(const rsa_sum* sum, const rsa_modulus* m, u32* quotients, u32 still_to_come) {
  const u32 arrival = RSA_OWN_LIMBS == 2 ? sum->arrival : 0;
  const u64 lowest = ((u64)(sum->even[1] + sum->odd[0] + arrival + still_to_come) << 32 | sum->even[0]) + sum->orphan;
  const u64 both = lowest * m->inverse;
  KERNEL_UNROLL
  for (int i = 0; i < RSA_QUOTIENTS; ++i) quotients[i] = rsa_from_lane((u32)(both >> 32 * i), m->first_lane);
}

/* Adds the multiple of the modulus that clears the lowest limb, and moves the sum down. */
KERNEL_FN void rsa_sum_reduce_row(rsa_sum* sum, const rsa_modulus* m, u32 quotient) {
  limb_carry carry;
  sum->even[0] = limb_add_start(&carry, sum->even[0], sum->orphan);
  rsa_sum_add_alternate(sum, &carry, &m->value, quotient, 1, true);
  rsa_sum_add_alternate(sum, &carry, &m->value, quotient, 0, false);
  /* Left until now, so that nothing waits for its shuffle. */
  sum->even[RSA_OWN_LIMBS - 1] = limb_add_start(&carry, sum->even[RSA_OWN_LIMBS - 1], sum->arrival);
  sum->top[0] = limb_add_end(&carry, sum->top[0], 0);

  rsa_sum moved = {};
  moved.arrival = rsa_from_lane(sum->even[0], rsa_lane_above(m, 1)); /* The last lane gets the limb just cleared. */
  moved.orphan = sum->even[1];
  KERNEL_UNROLL
  for (int i = 0; i < RSA_OWN_LIMBS; ++i) {
    moved.even[i] = sum->odd[i];
    moved.odd[i] = i + 2 < RSA_OWN_LIMBS ? sum->even[i + 2] : sum->top[i + 2 - RSA_OWN_LIMBS];
  }
  *sum = moved;
}

/* Turns the lanes' shares, which total less than R + m, into a number below R. */
KERNEL_FN void rsa_sum_finish(const rsa_sum* sum, const rsa_modulus* m, rsa_number* out) {
  limb_carry carry;
  out->limb[0] = limb_add_start(&carry, sum->even[0], sum->orphan);
  KERNEL_UNROLL
  for (int i = 1; i < RSA_OWN_LIMBS; ++i) out->limb[i] = limb_add_next(&carry, sum->even[i], sum->odd[i - 1]);
  u32 excess = limb_add_end(&carry, sum->odd[RSA_OWN_LIMBS - 1], 0);
  out->limb[RSA_OWN_LIMBS - 1] = limb_add_start(&carry, out->limb[RSA_OWN_LIMBS - 1], sum->arrival);
  excess = limb_add_end(&carry, excess, 0);

  const u32 from_below = rsa_from_lane(excess, rsa_lane_above(m, -1));
  const u32 overflow = rsa_lane_add_word(out, from_below & ~rsa_mask_in_lane(m, 0));
  const u32 beyond_r = excess & rsa_mask_in_lane(m, m->lanes - 1);
  rsa_subtract_modulus(m, out, rsa_settle_carries(m, out, overflow | beyond_r));
}

/* In a square, the product of limb j of one lane and limb k of another arises twice, in row j and in row k. So row j
 * skips the limbs below j and doubles those above it. Every lane skips the same ones, which saves a fifth of the work.
 */
KERNEL_FN void rsa_sum_add_square_row(rsa_sum* sum, const rsa_number* a, u32 factor, int j) {
  rsa_number doubled = *a;
  KERNEL_UNROLL
  for (int k = j + 1; k < RSA_OWN_LIMBS; ++k) {
    doubled.limb[k] = a->limb[k] << 1 | (k == j + 1 ? 0 : a->limb[k - 1] >> 31);
  }
  rsa_sum_add_row(sum, &doubled, factor, j);
  if (j + 1 == RSA_OWN_LIMBS) return;

  limb_carry carry;
  const u32 pushed_out = factor & (0 - (a->limb[RSA_OWN_LIMBS - 1] >> 31));
  sum->odd[RSA_OWN_LIMBS - 1] = limb_add_start(&carry, sum->odd[RSA_OWN_LIMBS - 1], pushed_out);
  sum->top[1] = limb_add_end(&carry, sum->top[1], 0);
}

/* Each factor is fetched a row early. Testing the loop at its end saves a predicate; see rsa_mask_in_lane. */
KERNEL_FN void rsa_montgomery(const rsa_modulus* m, rsa_number* out, const rsa_number* a, const rsa_number* b,
                              bool is_square) {
  rsa_sum sum = {};
  u32 factor = rsa_from_lane(b->limb[0], m->first_lane);
  u32 done = 0;
  KERNEL_NO_UNROLL_DO
  do {
    u32 quotients[RSA_QUOTIENTS];
    KERNEL_UNROLL
    for (int row = 0; row < RSA_PASS_ROWS; ++row) {
      const u32 next_factor =
          rsa_from_lane(b->limb[(row + 1) % RSA_OWN_LIMBS], m->first_lane + done + (row + 1) / RSA_OWN_LIMBS);
      if (is_square) {
        rsa_sum_add_square_row(&sum, a, factor, row % RSA_OWN_LIMBS);
      } else {
        rsa_sum_add_row(&sum, a, factor, 0);
      }
      if (row % RSA_QUOTIENTS == 0) rsa_sum_quotients(&sum, m, quotients, is_square ? 0 : a->limb[0] * next_factor);
      rsa_sum_reduce_row(&sum, m, quotients[row % RSA_QUOTIENTS]);
      factor = next_factor;
    }
    done += RSA_PASS_ROWS / RSA_OWN_LIMBS;
  } while (done < m->lanes);
  rsa_sum_finish(&sum, m, out);
}

KERNEL_FN void rsa_multiply_unrolled(const rsa_modulus* m, rsa_number* out, const rsa_number* a, const rsa_number* b) {
  rsa_montgomery(m, out, a, b, false);
}

KERNEL_FN void rsa_square(const rsa_modulus* m, rsa_number* out, const rsa_number* a) {
  rsa_montgomery(m, out, a, a, true);
}

/* Two rows in each pass, with b moving down through the lanes to feed them. That is slower, but half the code, and most
 * multiplications in the source run only once for a request. */
KERNEL_FN void rsa_multiply(const rsa_modulus* m, rsa_number* out, const rsa_number* a, const rsa_number* b) {
  rsa_sum sum = {};
  rsa_number rest = *b;
  u32 rows_left = m->lanes * RSA_OWN_LIMBS;
  KERNEL_NO_UNROLL_DO
  do {
    const rsa_number before = rest;
    KERNEL_UNROLL
    for (int i = 0; i < RSA_OWN_LIMBS; ++i) {
      const u32 limb = before.limb[(i + 2) % RSA_OWN_LIMBS];
      rest.limb[i] = i + 2 < RSA_OWN_LIMBS ? limb : rsa_from_lane(limb, rsa_lane_above(m, 1));
    }
    const u32 factors[] = {rsa_from_lane(before.limb[0], m->first_lane), rsa_from_lane(before.limb[1], m->first_lane)};
    u32 quotients[RSA_QUOTIENTS];
    KERNEL_UNROLL
    for (int row = 0; row < 2; ++row) {
      rsa_sum_add_row(&sum, a, factors[row], 0);
      if (row % RSA_QUOTIENTS == 0) rsa_sum_quotients(&sum, m, quotients, a->limb[0] * factors[1]);
      rsa_sum_reduce_row(&sum, m, quotients[row % RSA_QUOTIENTS]);
    }
  } while (rows_left -= 2);
  rsa_sum_finish(&sum, m, out);
}
