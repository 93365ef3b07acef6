/* The form of number.h for CUDA, apart from multiplication: a team is 2 to 32 lanes of a warp, a power of two. Its size
 * is a run-time value, so one module serves every key size. Numbers stay in registers. All 32 lanes take every branch
 * together, so each shuffle and vote names the whole warp. */
#pragma once

#include "gpu/kernels/limb.h"
#include "gpu/kernels/rsa/inverse.h"

#define RSA_OWN_HALVES 1
#define RSA_UNROLL KERNEL_UNROLL
#define RSA_WARP 0xFFFFFFFFU

typedef struct {
  u32 size;
  u32 request;
  u32 first_limb;
  u32 first_half;
  u32 lane; /* Within the warp. */
} rsa_team;

/* A lane takes part in only one modulus of a pair, and knows nothing of the other. */
typedef struct {
  rsa_number value;
  u64 inverse; /* -1 / value mod 2^64, right in the first lane alone. */
  u32 lane;
  u32 first_lane;
  u32 lanes;
} rsa_modulus;

KERNEL_FN rsa_team rsa_team_of(u32 size, u32 thread) {
  const u32 place = thread & (size - 1);
  return {size, thread / size, place * RSA_OWN_LIMBS, place >= size / 2, thread % 32};
}

KERNEL_FN bool rsa_any(bool condition) { return __any_sync(RSA_WARP, condition); }

KERNEL_FN u32 rsa_from_lane(u32 word, u32 lane) { return __shfl_sync(RSA_WARP, word, (int)lane); }

KERNEL_FN u64 rsa_team_sum(const rsa_team* team, u64 term) {
  KERNEL_NO_UNROLL
  for (u32 distance = 1; distance < team->size; distance *= 2) {
    const u32 other = team->lane ^ distance;
    term += (u64)rsa_from_lane((u32)(term >> 32), other) << 32 | rsa_from_lane((u32)term, other);
  }
  return term;
}

KERNEL_FN u32 rsa_mask_if_zero(u32 word) {
  u32 mask = word == 0 ? ~0U : 0;
  asm("" : "+r"(mask));
  return mask;
}

KERNEL_FN void rsa_wipe(rsa_number*) {}
KERNEL_FN void rsa_modulus_wipe(rsa_modulus*) {}

KERNEL_FN void rsa_spread_half(const rsa_team* team, rsa_number* out, const rsa_number* x, u32 which) {
  const u32 half_lanes = team->size / 2;
  const u32 source = (team->lane & ~half_lanes) | which * half_lanes;
  KERNEL_UNROLL
  for (int i = 0; i < RSA_OWN_LIMBS; ++i) out->limb[i] = rsa_from_lane(x->limb[i], source);
}

KERNEL_FN void rsa_modulus_prepare(const rsa_team* team, rsa_modulus* m, u32 parts) {
  const u64 rough = rsa_negated_inverse(m->value.limb[0]);
  m->inverse = rough * (2 + rough * ((u64)m->value.limb[1] << 32 | m->value.limb[0]));
  m->lane = team->lane;
  m->lanes = team->size / parts;
  m->first_lane = team->lane & ~(m->lanes - 1);
}

/* All ones in the lane at this place of the number, and 0 in the others. A comparison would tie up one of the seven
 * predicates, which also hold the carries, and ptxas would then overlap a third less of each multiplication. */
KERNEL_FN u32 rsa_mask_in_lane(const rsa_modulus* m, u32 place) {
  return 0 - (1U << (m->first_lane + place) >> m->lane & 1);
}

/* The lane this far above, wrapping around within the number. */
KERNEL_FN u32 rsa_lane_above(const rsa_modulus* m, int distance) {
  return m->first_lane | ((m->lane + distance) & (m->lanes - 1));
}

KERNEL_FN void rsa_set_one(const rsa_modulus* m, rsa_number* out) { *out = {{rsa_mask_in_lane(m, 0) & 1}}; }

/* out = a + b within each lane. Returns the lane's carry. */
KERNEL_FN u32 rsa_lane_add(rsa_number* out, const rsa_number* a, const rsa_number* b) {
  limb_carry carry;
  out->limb[0] = limb_add_start(&carry, a->limb[0], b->limb[0]);
  KERNEL_UNROLL
  for (int i = 1; i < RSA_OWN_LIMBS; ++i) out->limb[i] = limb_add_next(&carry, a->limb[i], b->limb[i]);
  return limb_add_end(&carry, 0, 0);
}

KERNEL_FN u32 rsa_lane_add_word(rsa_number* x, u32 word) {
  const rsa_number addend = {{word}};
  return rsa_lane_add(x, x, &addend);
}

/* Passes each lane's carry up through x, and returns a mask of the carry out of the top. A lane passes a carry on if
 * its limbs are all ones, just as a bit does, so one addition of two votes finds every lane's carry in. */
KERNEL_FN u32 rsa_settle_carries(const rsa_modulus* m, rsa_number* x, u32 carry) {
  u32 ones = ~0U;
  KERNEL_UNROLL
  for (int i = 0; i < RSA_OWN_LIMBS; ++i) ones &= x->limb[i];
  const u32 members = RSA_WARP >> (32 - m->lanes) << m->first_lane;
  const u64 makers = __ballot_sync(RSA_WARP, carry != 0) & members;
  const u64 passers = __ballot_sync(RSA_WARP, ones == ~0U) & members;
  const u64 takers = (2 * makers + passers) ^ passers;
  rsa_lane_add_word(x, (u32)takers >> m->lane & 1);
  return 0 - (u32)(takers >> (m->first_lane + m->lanes));
}

/* x -= m mod R where the mask is set, by adding R - m. Returns a mask of whether x was at least m. */
KERNEL_FN u32 rsa_subtract_modulus(const rsa_modulus* m, rsa_number* x, u32 mask) {
  rsa_number complement;
  KERNEL_UNROLL
  for (int i = 0; i < RSA_OWN_LIMBS; ++i) {
    const u32 one = i == 0 ? rsa_mask_in_lane(m, 0) & 1 : 0; /* m is odd, so adding this carries nowhere. */
    complement.limb[i] = (~m->value.limb[i] | one) & mask;
  }
  return rsa_settle_carries(m, x, rsa_lane_add(x, x, &complement));
}

KERNEL_FN void rsa_add(const rsa_modulus* m, rsa_number* out, const rsa_number* a, const rsa_number* b) {
  rsa_subtract_modulus(m, out, rsa_settle_carries(m, out, rsa_lane_add(out, a, b)));
}

KERNEL_FN void rsa_reduce(const rsa_modulus* m, rsa_number* x) {
  rsa_number less = *x;
  const u32 mask = rsa_subtract_modulus(m, &less, ~0U);
  KERNEL_UNROLL
  for (int i = 0; i < RSA_OWN_LIMBS; ++i) x->limb[i] = (less.limb[i] & mask) | (x->limb[i] & ~mask);
}
