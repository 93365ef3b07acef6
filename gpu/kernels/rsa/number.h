/* Numbers as long as a modulus, and arithmetic on them. A team of threads computes each request, and a thread holds
 * RSA_OWN_LIMBS consecutive limbs of every number. A team is some lanes of a warp on CUDA (warp.h), some threads of a
 * work-group on other GPUs (group.h), and one thread on a CPU (thread.h). Every function is constant time, and any
 * output may be one of the inputs.
 *
 * A modulus is either whole, or a pair of moduli side by side. Under a pair, every number is likewise two halves that
 * are computed apart, which is how both primes are served at once. R is 2 to the length of one part. Values are kept
 * below R, not below the modulus, which spares a comparison in each multiplication. */
#pragma once

#include "core/base/kernel_target.h"

typedef struct {
  u32 limb[RSA_OWN_LIMBS];
} rsa_number;

/* Each form defines the following. A work-group's functions have barriers, and PoCL compiles all the code that follows
 * a barrier once more if a branch can skip it. So loops over them test at their end, and no `if` encloses one.
 *
 *   RSA_DEFINE_TEAM(team, size)           an rsa_team, with `size`, `request`, `first_limb`, and `first_half`: the
 *                                         first of the RSA_OWN_HALVES halves in which the thread has limbs
 *   rsa_any_team(team, condition)         whether it holds in any team that must take the same branches as this one
 *   rsa_team_wipe(team)                   clears the memory through which the threads have passed values
 *   rsa_team_sum(team, term)              the sum of the threads' terms
 *   rsa_mask_if_zero(word)                all ones or 0, hidden from the optimiser
 *   rsa_wipe(x)                           clears any copy of x in memory
 *   rsa_spread_half(team, out, x, half)   copies one half of x into both halves of out
 *   rsa_modulus, rsa_modulus_prepare(team, m, parts)   given m->value: one odd number, or two
 *   rsa_set_one(m, out)                   the integer 1
 *   rsa_add(m, out, a, b)                 a + b mod m, for a at most m
 *   rsa_multiply(m, out, a, b)            a * b / R mod m. At most m if b is 1, and below 2m if b is below m
 *   rsa_multiply_unrolled(m, out, a, b)   the same, for inner loops
 *   rsa_square(m, out, a)                 a * a / R mod m
 *   rsa_reduce(m, x)                      brings x from below 2m to below m
 *   rsa_modulus_wipe(m) */
#if defined(RSA_IN_GROUPS)
#include "gpu/kernels/rsa/group_multiply.h"
#else
#if defined(__CUDACC__)
#include "gpu/kernels/rsa/warp_multiply.h"
#else
#include "gpu/kernels/rsa/thread.h"
#endif
/* These forms share no memory. */
#define RSA_DEFINE_TEAM(team, size) const rsa_team team = rsa_team_of(size, KERNEL_THREAD_INDEX)
KERNEL_FN bool rsa_any_team(const rsa_team* team, bool condition) {
  (void)team;
  return rsa_any(condition);
}
KERNEL_FN void rsa_team_wipe(const rsa_team* team) { (void)team; }
#endif

#define RSA_HALF_OWN_LIMBS (RSA_OWN_LIMBS / RSA_OWN_HALVES)

KERNEL_FN u32 rsa_limbs(const rsa_team* team) { return team->size * RSA_OWN_LIMBS; }

/* Copies x to out where the mask is all ones, in the thread's own half with this index. */
KERNEL_FN void rsa_copy_half_if(rsa_number* out, const rsa_number* x, u32 half_index, u32 mask) {
  RSA_UNROLL
  for (u32 i = half_index * RSA_HALF_OWN_LIMBS; i < (half_index + 1) * RSA_HALF_OWN_LIMBS; ++i) {
    out->limb[i] = (x->limb[i] & mask) | (out->limb[i] & ~mask);
  }
}

KERNEL_FN void rsa_clear_upper_half(const rsa_team* team, rsa_number* x) {
  RSA_UNROLL
  for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) {
    if (team->first_half + i / RSA_HALF_OWN_LIMBS == 1) x->limb[i] = 0;
  }
}

/* All ones if the whole numbers are equal, and otherwise 0. */
KERNEL_FN u32 rsa_mask_if_equal(const rsa_team* team, const rsa_number* a, const rsa_number* b) {
  u32 difference = 0;
  RSA_UNROLL
  for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) difference |= a->limb[i] ^ b->limb[i];
  return rsa_mask_if_zero((u32)rsa_team_sum(team, ~rsa_mask_if_zero(difference) & 1));
}

/* out = x / R mod m, at most m. */
KERNEL_FN void rsa_divide_by_r(const rsa_modulus* m, rsa_number* out, const rsa_number* x) {
  rsa_number one;
  rsa_set_one(m, &one);
  rsa_multiply(m, out, x, &one);
}
