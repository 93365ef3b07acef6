/* The form of number.h for OpenCL, apart from multiplication: a team is an even count, at least four, of consecutive
 * threads in a work-group, which holds a whole number of teams. The size is a run-time value, so one module serves
 * every key size. Numbers stay in registers. OpenCL 1.2 has no shuffles, so threads post values on boards in local
 * memory.
 *
 * All of a work-group's threads take every branch together, since most functions here have barriers. A thread writes
 * only its own slot of a board, and a barrier lies between any reading of a board and the next writing. */
#pragma once

#include "gpu/kernels/rsa/inverse.h"
#include "gpu/kernels/rsa/layout.h"

#define RSA_OWN_HALVES 1
#define RSA_UNROLL KERNEL_UNROLL

/* What a thread's block of limbs does to a chain of carries. */
typedef struct {
  u32 carry; /* What it gives out by itself. */
  u32 room;  /* The most that it can take in without giving out one more, or 2^32 - 1 if that is less. */
} rsa_link;

typedef struct __attribute__((aligned(16))) {
  rsa_number blocks[RSA_LARGEST_GROUP];    /* Free on entry to any function. */
  rsa_number moving[2][RSA_LARGEST_GROUP]; /* For rsa_multiply. */
  rsa_link links[RSA_LARGEST_GROUP][2];    /* For rsa_settle. */
} rsa_boards;

typedef struct {
  u32 size;
  u32 request;
  u32 first_limb;
  u32 first_half;
  u32 thread; /* Within the work-group. */
  u32 first_thread;
  KERNEL_LOCAL rsa_boards* boards;
} rsa_team;

/* A thread takes part in only one modulus of a pair. W is 2^(32 * RSA_OWN_LIMBS). */
typedef struct {
  rsa_number value;
  rsa_number inverse; /* -1 / the modulus, mod W. */
  u32 thread;
  u32 first_thread;
  u32 threads;
  KERNEL_LOCAL rsa_boards* boards;
} rsa_modulus;

/* A macro, because only an entry point may declare local memory. */
#define RSA_DEFINE_TEAM(team, size) \
  KERNEL_LOCAL rsa_boards boards;   \
  const rsa_team team = rsa_team_of(size, &boards)

KERNEL_FN rsa_team rsa_team_of(u32 size, KERNEL_LOCAL rsa_boards* boards) {
  const u32 thread = (u32)get_local_id(0);
  const u32 place = thread % size;
  const rsa_team team = {
      size, KERNEL_THREAD_INDEX / size, place * RSA_OWN_LIMBS, place >= size / 2, thread, thread - place, boards};
  return team;
}

KERNEL_FN void rsa_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE); }

/* The next kernel to get this local memory may be another process's. */
KERNEL_FN void rsa_team_wipe(const rsa_team* team) {
  volatile KERNEL_LOCAL u32* words = (KERNEL_LOCAL u32*)team->boards;
  for (u32 i = team->thread; i < sizeof(rsa_boards) / 4; i += (u32)get_local_size(0)) words[i] = 0;
}

/* A volatile wipe would itself force the number out of registers. */
KERNEL_FN void rsa_wipe(rsa_number* x) { (void)x; }
KERNEL_FN void rsa_modulus_wipe(rsa_modulus* m) { (void)m; }

/* The sum of the terms of every `stride`-th thread from `first`, up to `end`. */
KERNEL_FN u64 rsa_sum_over(const rsa_team* team, u64 term, u32 first, u32 end, u32 stride) {
  KERNEL_LOCAL rsa_number* slots = team->boards->blocks;
  slots[team->thread].limb[0] = (u32)term;
  slots[team->thread].limb[1] = (u32)(term >> 32);
  rsa_barrier();
  u64 sum = 0;
  KERNEL_NO_UNROLL
  for (u32 i = first; i < end; i += stride) sum += (u64)slots[i].limb[1] << 32 | slots[i].limb[0];
  rsa_barrier();
  return sum;
}

KERNEL_FN bool rsa_any_team(const rsa_team* team, bool condition) {
  return rsa_sum_over(team, condition, 0, (u32)get_local_size(0), team->size) != 0;
}

KERNEL_FN u64 rsa_team_sum(const rsa_team* team, u64 term) {
  return rsa_sum_over(team, term, team->first_thread, team->first_thread + team->size, 1);
}

/* Launches have one dimension, so the shift is 32, but the optimiser cannot know that. */
KERNEL_FN u32 rsa_mask_if_zero(u32 word) { return (u32)(((u64)word - 1) >> (32 + get_group_id(1))); }

KERNEL_FN void rsa_from_thread(const rsa_team* team, rsa_number* out, const rsa_number* x, u32 source) {
  team->boards->blocks[team->thread] = *x;
  rsa_barrier();
  *out = team->boards->blocks[source];
  rsa_barrier();
}

KERNEL_FN void rsa_spread_half(const rsa_team* team, rsa_number* out, const rsa_number* x, u32 which) {
  rsa_from_thread(team, out, x, team->thread + (which - team->first_half) * (team->size / 2));
}

/* out = a + b + carry mod W, within the thread. Returns the rest of the sum. */
KERNEL_FN u32 rsa_block_add(rsa_number* out, const rsa_number* a, const rsa_number* b, u32 carry) {
  KERNEL_UNROLL
  for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) {
    const u64 sum = (u64)a->limb[i] + b->limb[i] + carry;
    out->limb[i] = (u32)sum;
    carry = (u32)(sum >> 32);
  }
  return carry;
}

/* low = a * b + low mod W, within the thread, and returns the rest. low must be neither a nor b. */
KERNEL_FN rsa_number rsa_block_multiply_add(rsa_number* low, const rsa_number* a, const rsa_number* b) {
  rsa_number rest = *low;
  KERNEL_UNROLL
  for (u32 row = 0; row < RSA_OWN_LIMBS; ++row) {
    u64 sum = (u64)a->limb[0] * b->limb[row] + rest.limb[0];
    low->limb[row] = (u32)sum;
    KERNEL_UNROLL
    for (u32 i = 1; i < RSA_OWN_LIMBS; ++i) {
      sum = (u64)a->limb[i] * b->limb[row] + rest.limb[i] + (sum >> 32);
      rest.limb[i - 1] = (u32)sum;
    }
    rest.limb[RSA_OWN_LIMBS - 1] = (u32)(sum >> 32);
  }
  return rest;
}

/* a * b + addend mod W. */
KERNEL_FN rsa_number rsa_block_low_product(rsa_number a, rsa_number b, u32 addend) {
  rsa_number low = {{addend}};
  rsa_block_multiply_add(&low, &a, &b);
  return low;
}

KERNEL_FN void rsa_modulus_prepare(const rsa_team* team, rsa_modulus* m, u32 parts) {
  m->thread = team->thread;
  m->threads = team->size / parts;
  m->first_thread = team->first_thread + (parts - 1) * team->first_half * m->threads;
  m->boards = team->boards;

  rsa_number lowest;
  rsa_from_thread(team, &lowest, &m->value, m->first_thread);
  rsa_number inverse = {{rsa_negated_inverse(lowest.limb[0])}};
  KERNEL_NO_UNROLL
  for (u32 right_limbs = 1; right_limbs < RSA_OWN_LIMBS; right_limbs *= 2) {
    inverse = rsa_block_low_product(inverse, rsa_block_low_product(inverse, lowest, 2), 0);
  }
  m->inverse = inverse;
}

KERNEL_FN void rsa_set_one(const rsa_modulus* m, rsa_number* out) {
  const rsa_number one = {{m->thread == m->first_thread}};
  *out = one;
}

KERNEL_FN rsa_link rsa_link_of(const rsa_number* block, u32 carry) {
  u32 upper_zeros = 0;
  KERNEL_UNROLL
  for (u32 i = 1; i < RSA_OWN_LIMBS; ++i) upper_zeros |= ~block->limb[i];
  const rsa_link link = {carry, ~(block->limb[0] & rsa_mask_if_zero(upper_zeros))};
  return link;
}

KERNEL_FN u32 rsa_carry_through(rsa_link link, u32 carry) { return link.carry + (u32)(((u64)link.room - carry) >> 63); }

/* Passes each thread's small carry up through x, which must then be below R + m. Subtracts m if x has reached R, or
 * with `fully`, if it has reached m. One exchange serves both x and x + R - m: each thread follows both chains of
 * carries, and keeps one. A barrier must lie between two calls. */
KERNEL_FN void rsa_settle(const rsa_modulus* m, rsa_number* x, u32 carry, bool fully) {
  rsa_number less;
  KERNEL_UNROLL
  for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) less.limb[i] = ~m->value.limb[i];
  const u32 less_carry = carry + rsa_block_add(&less, &less, x, m->thread == m->first_thread);
  m->boards->links[m->thread][0] = rsa_link_of(x, carry);
  m->boards->links[m->thread][1] = rsa_link_of(&less, less_carry);
  rsa_barrier();

  u32 passing[2] = {0, 0};
  u32 taken[2] = {0, 0};
  u32 thread = m->first_thread;
  KERNEL_NO_UNROLL_DO
  do {
    KERNEL_UNROLL
    for (u32 chain = 0; chain < 2; ++chain) {
      if (thread == m->thread) taken[chain] = passing[chain];
      passing[chain] = rsa_carry_through(m->boards->links[thread][chain], passing[chain]);
    }
  } while (++thread < m->first_thread + m->threads);

  const u32 keeps = rsa_mask_if_zero(fully ? passing[1] : passing[0]);
  KERNEL_UNROLL
  for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) x->limb[i] = (x->limb[i] & keeps) | (less.limb[i] & ~keeps);
  const rsa_number zero = {{0}};
  rsa_block_add(x, x, &zero, (taken[0] & keeps) | (taken[1] & ~keeps));
}

KERNEL_FN void rsa_add(const rsa_modulus* m, rsa_number* out, const rsa_number* a, const rsa_number* b) {
  rsa_barrier();
  rsa_settle(m, out, rsa_block_add(out, a, b, 0), false);
}

KERNEL_FN void rsa_reduce(const rsa_modulus* m, rsa_number* x) {
  rsa_barrier();
  rsa_settle(m, x, 0, true);
}
