/* Moves numbers between 32-bit limbs and the digits of warp_fp64.h. A lane's digits hold a few bits more than its
 * limbs, so the lane at place t finds its digits by shifting the whole number t times by that many. Constant time. */
#pragma once

#include "gpu/kernels/rsa/warp_fp64.h"

#define RSA_SPARE_BITS (RSA_DIGIT_BITS * RSA_OWN_DIGITS - 32 * RSA_OWN_LIMBS)
static_assert(RSA_SPARE_BITS >= 4 && RSA_SPARE_BITS <= 32);

/* `pair` is `m` in limbs. */
KERNEL_FN void rsa_fp64_from_limbs(const rsa_modulus* pair, const rsa_fp64_modulus* m, rsa_fp64_number* out,
                                   const rsa_number* x) {
  u32 own[RSA_OWN_LIMBS + 2] = {};
  u32 rest[RSA_OWN_LIMBS + 1];
  KERNEL_UNROLL
  for (int i = 0; i < RSA_OWN_LIMBS; ++i) rest[i] = x->limb[i];
  KERNEL_NO_UNROLL
  for (u32 place = 0; place < m->lanes; ++place) {
    rest[RSA_OWN_LIMBS] = rsa_from_lane(rest[0], m->lane_above) & ~rsa_mask_in_lane(pair, m->lanes - 1);
    KERNEL_UNROLL
    for (int i = 0; i <= RSA_OWN_LIMBS; ++i) own[i] |= rest[i] & rsa_mask_in_lane(pair, place);
    KERNEL_UNROLL
    for (int i = 0; i < RSA_OWN_LIMBS; ++i) rest[i] = __funnelshift_rc(rest[i], rest[i + 1], RSA_SPARE_BITS);
  }

  s64 columns[RSA_OWN_DIGITS];
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) {
    const u32* words = &own[k * RSA_DIGIT_BITS / 32];
    const int shift = k * RSA_DIGIT_BITS % 32;
    const u64 bits = (u64)__funnelshift_r(words[1], words[2], shift) << 32 | __funnelshift_r(words[0], words[1], shift);
    columns[k] = (s64)bits & RSA_DIGIT_MASK;
  }
  rsa_fp64_carry(m, out, columns);
}

KERNEL_FN void rsa_fp64_modulus_prepare(const rsa_modulus* pair, rsa_fp64_modulus* m) {
  m->inverse = 0 - pair->inverse;
  m->first_lane = pair->first_lane;
  m->lanes = pair->lanes;
  m->lane_above = rsa_lane_above(pair, 1);
  m->lane_below = rsa_lane_above(pair, -1);
  rsa_fp64_from_limbs(pair, m, &m->value, &pair->value);
}

/* out = -x, which must be at least 0 and fit the limbs. */
KERNEL_FN void rsa_fp64_negate_to_limbs(const rsa_modulus* pair, const rsa_fp64_modulus* m, rsa_number* out,
                                        const rsa_fp64_number* x) {
  s64 digits[RSA_OWN_DIGITS];
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) {
    const double raised = __dsub_rn(RSA_LOW_ORIGIN + RSA_HALF_DIGIT, x->digit[k]);
    digits[k] = __double_as_longlong(raised) - RSA_LOW_ORIGIN_BITS - RSA_HALF_DIGIT;
  }
  s64 borrow = 0;
  KERNEL_NO_UNROLL
  for (u32 settled = 0; settled < m->lanes; ++settled) {
    borrow = (s32)(rsa_from_lane((u32)borrow, m->lane_below) & ~rsa_mask_in_lane(pair, 0));
    KERNEL_UNROLL
    for (int k = 0; k < RSA_OWN_DIGITS; ++k) {
      digits[k] += borrow;
      borrow = digits[k] >> RSA_DIGIT_BITS;
      digits[k] &= RSA_DIGIT_MASK;
    }
  }

  u32 own[RSA_OWN_LIMBS + 2] = {};
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) {
    u32* words = &own[k * RSA_DIGIT_BITS / 32];
    const int shift = k * RSA_DIGIT_BITS % 32;
    words[0] |= (u32)digits[k] << shift;
    words[1] |= limb_shift_left((u32)(digits[k] >> 32), (u32)digits[k], shift);
    words[2] |= limb_shift_left(0, (u32)(digits[k] >> 32), shift);
  }
  const u32 spare_below = rsa_from_lane(own[RSA_OWN_LIMBS], m->lane_below);
  *out = {};
  KERNEL_NO_UNROLL
  for (u32 place = m->lanes; place-- > 0;) {
    const u32 below = rsa_from_lane(out->limb[RSA_OWN_LIMBS - 1], m->lane_below) & ~rsa_mask_in_lane(pair, 0);
    KERNEL_UNROLL
    for (int i = RSA_OWN_LIMBS - 1; i >= 0; --i) {
      out->limb[i] = __funnelshift_lc(i > 0 ? out->limb[i - 1] : below, out->limb[i], RSA_SPARE_BITS);
      out->limb[i] |= own[i] & rsa_mask_in_lane(pair, place);
    }
    if (place + 1 < m->lanes) out->limb[0] |= spare_below & rsa_mask_in_lane(pair, place + 1);
  }
}

/* out = x / R mod m, at most m. A product with -1 lies from -m to 0. */
KERNEL_FN void rsa_fp64_divide_by_r(const rsa_modulus* pair, const rsa_fp64_modulus* m, rsa_number* out,
                                    const rsa_fp64_number* x) {
  rsa_fp64_number negated = {{pair->lane == pair->first_lane ? -1.0 : 0.0}};
  rsa_fp64_multiply(m, &negated, x, &negated);
  rsa_fp64_negate_to_limbs(pair, m, out, &negated);
}
