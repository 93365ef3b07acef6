/* The form of number.h in which one thread holds a whole number: for CPUs, through OpenCL or on the host, where
 * the threads of a team would only take turns. Its arrays may lie in memory, so each function wipes its own. */
#pragma once

#include "gpu/kernels/rsa/inverse.h"

#define RSA_OWN_HALVES 2
/* Unrolling loops this long is the compiler's choice. */
#define RSA_UNROLL

typedef struct {
  u32 size;
  u32 request;
  u32 first_limb;
  u32 first_half;
} rsa_team;

typedef struct {
  rsa_number value;
  u32 inverse[2];
  u32 parts;
} rsa_modulus;

KERNEL_FN rsa_team rsa_team_of(u32 size, u32 thread) {
  const rsa_team team = {1, thread, 0, 0};
  (void)size;
  return team;
}

KERNEL_FN bool rsa_any(bool condition) { return condition; }

KERNEL_FN u64 rsa_team_sum(const rsa_team* team, u64 term) {
  (void)team;
  return term;
}

KERNEL_FN u32 rsa_mask_if_zero(u32 word) {
  const volatile u32 mask = (u32)(((u64)word - 1) >> 32);
  return mask;
}

KERNEL_FN void rsa_wipe_limbs(volatile u32* limbs, u32 count) {
  KERNEL_NO_UNROLL
  for (u32 i = 0; i < count; ++i) limbs[i] = 0;
}

KERNEL_FN void rsa_wipe(rsa_number* x) { rsa_wipe_limbs(x->limb, RSA_OWN_LIMBS); }

KERNEL_FN void rsa_spread_half(const rsa_team* team, rsa_number* out, const rsa_number* x, u32 which) {
  (void)team;
  for (u32 i = 0; i < RSA_OWN_LIMBS / 2; ++i) {
    out->limb[i] = out->limb[RSA_OWN_LIMBS / 2 + i] = x->limb[which * (RSA_OWN_LIMBS / 2) + i];
  }
}

KERNEL_FN void rsa_modulus_prepare(const rsa_team* team, rsa_modulus* m, u32 parts) {
  (void)team;
  m->parts = parts;
  for (u32 part = 0; part < parts; ++part) {
    m->inverse[part] = rsa_negated_inverse(m->value.limb[part * (RSA_OWN_LIMBS / 2)]);
  }
}

KERNEL_FN void rsa_modulus_wipe(rsa_modulus* m) {
  rsa_wipe(&m->value);
  rsa_wipe_limbs(m->inverse, 2);
}

KERNEL_FN void rsa_set_one(const rsa_modulus* m, rsa_number* out) {
  for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) out->limb[i] = 0;
  out->limb[0] = 1;
  out->limb[RSA_OWN_LIMBS / 2] = m->parts - 1;
}

/* out = x - modulus if `wanted`, which is 0 or 1, and otherwise x. */
KERNEL_FN void rsa_part_subtract_if(u32* out, const u32* x, const u32* modulus, u32 length, u32 wanted) {
  const u32 mask = ~rsa_mask_if_zero(wanted);
  u64 borrow = 0;
  for (u32 i = 0; i < length; ++i) {
    const u64 difference = x[i] - borrow - (modulus[i] & mask);
    out[i] = (u32)difference;
    borrow = difference >> 63;
  }
}

/* Adds a row of a * b and a row of the reduction in each pass, which leaves the sum below R + modulus. */
KERNEL_FN void rsa_part_multiply(u32* out, const u32* a, const u32* b, const u32* modulus, u32 inverse, u32 length) {
  u32 sum[RSA_OWN_LIMBS];
  u32 top = 0;
  for (u32 i = 0; i < length; ++i) sum[i] = 0;
  KERNEL_NO_UNROLL
  for (u32 row = 0; row < length; ++row) {
    const u32 factor = b[row];
    u64 product = (u64)a[0] * factor + sum[0];
    const u32 quotient = (u32)product * inverse;
    u64 reduced = (u64)modulus[0] * quotient + (u32)product;
    for (u32 i = 1; i < length; ++i) {
      product = (u64)a[i] * factor + sum[i] + (product >> 32);
      reduced = (u64)modulus[i] * quotient + (u32)product + (reduced >> 32);
      sum[i - 1] = (u32)reduced;
    }
    const u64 carries = (product >> 32) + (reduced >> 32) + top;
    sum[length - 1] = (u32)carries;
    top = (u32)(carries >> 32);
  }
  rsa_part_subtract_if(out, sum, modulus, length, top);
  rsa_wipe_limbs(sum, length);
}

/* One copy keeps an OpenCL build to seconds, and costs little beside thousands of limb products. */
__attribute__((noinline)) static void rsa_multiply(const rsa_modulus* m, rsa_number* out, const rsa_number* a,
                                                   const rsa_number* b) {
  if (m->parts == 1) {
    rsa_part_multiply(out->limb, a->limb, b->limb, m->value.limb, m->inverse[0], RSA_OWN_LIMBS);
    return;
  }
  KERNEL_NO_UNROLL
  for (u32 part = 0; part < 2; ++part) {
    const u32 at = part * (RSA_OWN_LIMBS / 2);
    rsa_part_multiply(out->limb + at, a->limb + at, b->limb + at, m->value.limb + at, m->inverse[part],
                      RSA_OWN_LIMBS / 2);
  }
}

KERNEL_FN void rsa_multiply_unrolled(const rsa_modulus* m, rsa_number* out, const rsa_number* a, const rsa_number* b) {
  rsa_multiply(m, out, a, b);
}

KERNEL_FN void rsa_square(const rsa_modulus* m, rsa_number* out, const rsa_number* a) { rsa_multiply(m, out, a, a); }

KERNEL_FN void rsa_add(const rsa_modulus* m, rsa_number* out, const rsa_number* a, const rsa_number* b) {
  const u32 length = RSA_OWN_LIMBS / m->parts;
  for (u32 at = 0; at < RSA_OWN_LIMBS; at += length) {
    u64 sum = 0;
    for (u32 i = at; i < at + length; ++i) {
      sum = (u64)a->limb[i] + b->limb[i] + (sum >> 32);
      out->limb[i] = (u32)sum;
    }
    rsa_part_subtract_if(out->limb + at, out->limb + at, m->value.limb + at, length, (u32)(sum >> 32));
  }
}

KERNEL_FN void rsa_reduce(const rsa_modulus* m, rsa_number* x) {
  const u32 length = RSA_OWN_LIMBS / m->parts;
  for (u32 at = 0; at < RSA_OWN_LIMBS; at += length) {
    u64 borrow = 0;
    for (u32 i = at; i < at + length; ++i) borrow = (x->limb[i] - borrow - m->value.limb[i]) >> 63;
    rsa_part_subtract_if(x->limb + at, x->limb + at, m->value.limb + at, length, (u32)borrow ^ 1);
  }
}
