/* Arithmetic on 32-bit limbs with a carry: the only layer that differs between targets. Constant time.
 *
 * A chain is one `_start`, any number of `_next` and perhaps one `_end`, all given the same limb_carry. `_start` takes
 * no carry in, and `_end` gives none out. On CUDA the carry is the processor's one flag, so chains must not overlap,
 * span a branch or a loop that is not unrolled, or mix additions with subtractions. */
#pragma once

#include "core/base/kernel_target.h"

typedef u32 limb_carry;

#if defined(__CUDACC__)

/* `volatile` keeps the statements in order, since the compiler cannot see the flag. ptxas can, and interleaves them. */
#define LIMB_STEP(name, instruction)                                       \
  KERNEL_FN u32 name(limb_carry*, u32 a, u32 b) {                          \
    u32 out;                                                               \
    asm volatile(instruction " %0, %1, %2;" : "=r"(out) : "r"(a), "r"(b)); \
    return out;                                                            \
  }
LIMB_STEP(limb_add_start, "add.cc.u32")
LIMB_STEP(limb_add_next, "addc.cc.u32")
LIMB_STEP(limb_add_end, "addc.u32")
LIMB_STEP(limb_sub_start, "sub.cc.u32")
LIMB_STEP(limb_sub_next, "subc.cc.u32")
LIMB_STEP(limb_sub_end, "subc.u32")

/* ptxas fuses the two halves into one IMAD.WIDE, which needs them in an aligned pair of registers. So a limb should be
 * always a `low` or always a `high`: sum the products at even and at odd positions apart. */
#define LIMB_MAD_STEP(name, low_instruction, high_instruction)                           \
  KERNEL_FN void name(limb_carry*, u32* low, u32* high, u32 a, u32 b) {                  \
    asm volatile(low_instruction " %0, %2, %3, %0; " high_instruction " %1, %2, %3, %1;" \
                 : "+&r"(*low), "+r"(*high)                                              \
                 : "r"(a), "r"(b));                                                      \
  }
LIMB_MAD_STEP(limb_mad_start, "mad.lo.cc.u32", "madc.hi.cc.u32")
LIMB_MAD_STEP(limb_mad_next, "madc.lo.cc.u32", "madc.hi.cc.u32")
LIMB_MAD_STEP(limb_mad_end, "madc.lo.cc.u32", "madc.hi.u32")

#else

KERNEL_FN u32 limb_add_next(limb_carry* carry, u32 a, u32 b) {
  const u64 sum = (u64)a + b + *carry;
  *carry = (u32)(sum >> 32);
  return (u32)sum;
}

KERNEL_FN u32 limb_add_start(limb_carry* carry, u32 a, u32 b) {
  *carry = 0;
  return limb_add_next(carry, a, b);
}

KERNEL_FN u32 limb_add_end(limb_carry* carry, u32 a, u32 b) { return a + b + *carry; }

KERNEL_FN u32 limb_sub_next(limb_carry* borrow, u32 a, u32 b) {
  const u64 difference = (u64)a - b - *borrow;
  *borrow = (u32)(difference >> 63);
  return (u32)difference;
}

KERNEL_FN u32 limb_sub_start(limb_carry* borrow, u32 a, u32 b) {
  *borrow = 0;
  return limb_sub_next(borrow, a, b);
}

/* limb_sub_end(borrow, 0, 0) is all ones after a borrow, and otherwise 0. */
KERNEL_FN u32 limb_sub_end(limb_carry* borrow, u32 a, u32 b) { return a - b - *borrow; }

/* high:low += a * b + carry. */
KERNEL_FN void limb_mad_next(limb_carry* carry, u32* low, u32* high, u32 a, u32 b) {
  const u64 lower = (u64)a * b + *low + *carry;
  *low = (u32)lower;
  const u64 upper = (lower >> 32) + *high;
  *high = (u32)upper;
  *carry = (u32)(upper >> 32);
}

KERNEL_FN void limb_mad_start(limb_carry* carry, u32* low, u32* high, u32 a, u32 b) {
  *carry = 0;
  limb_mad_next(carry, low, high, a, b);
}

KERNEL_FN void limb_mad_end(limb_carry* carry, u32* low, u32* high, u32 a, u32 b) {
  limb_mad_next(carry, low, high, a, b);
}

#endif

/* high:low = a * b. Leaves the carry alone. */
KERNEL_FN void limb_mul_wide(u32* low, u32* high, u32 a, u32 b) {
  const u64 product = (u64)a * b;
  *low = (u32)product;
  *high = (u32)(product >> 32);
}

/* The high limb of high:low * 2^count, for a count below 32. */
KERNEL_FN u32 limb_shift_left(u32 high, u32 low, u32 count) {
#if defined(__CUDACC__)
  return __funnelshift_l(low, high, count);
#else
  return (u32)(((u64)high << 32 | low) << count >> 32);
#endif
}

KERNEL_FN u32 limb_swap_bytes(u32 a) {
#if defined(__CUDACC__)
  return __byte_perm(a, 0, 0x0123);
#else
  return a << 24 | (a & 0xFF00) << 8 | (a >> 8 & 0xFF00) | a >> 24;
#endif
}
