/* Montgomery multiplication across a work-group's threads, with one barrier for each thread's block of limbs. For each
 * block of b in turn, every thread adds that block times its own block of a, and then the quotient times its own block
 * of the modulus; the whole sum then moves down a thread. Carries stay in their thread until the end. */
#pragma once

#include "gpu/kernels/rsa/group.h"

/* One exchange both moves the sum and gives the next quotient. The block that leaves a thread is posted only after the
 * next product has been added to what stays. The first thread's leaving block is zero, so it posts its new low block
 * instead, and that and its neighbour's make the sum's lowest. Exchanges take two boards in turn, so a thread may post
 * the next while another still reads the last. */
KERNEL_FN void rsa_multiply(const rsa_modulus* m, rsa_number* out, const rsa_number* a, const rsa_number* b) {
  const bool is_first = m->thread == m->first_thread;
  const bool is_last = m->thread == m->first_thread + m->threads - 1;
  const u32 above = is_last ? m->first_thread : m->thread + 1;
  KERNEL_LOCAL rsa_number* factors = m->boards->blocks;
  factors[m->thread] = *b;
  rsa_barrier();

  /* The thread's share is sum + excess * W, and the leaving block of the thread above. excess is at most 2. */
  rsa_number sum = {{0}};
  rsa_number leaving = {{0}};
  u32 excess = 0;
  u32 step = 0;
  KERNEL_NO_UNROLL_DO
  do {
    KERNEL_LOCAL rsa_number* slots = m->boards->moving[step % 2];
    const rsa_number factor = factors[m->first_thread + step];
    const rsa_number high = rsa_block_multiply_add(&sum, a, &factor);
    KERNEL_UNROLL
    for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) slots[m->thread].limb[i] = is_first ? sum.limb[i] : leaving.limb[i];
    rsa_barrier();

    rsa_number lowest = slots[m->first_thread];
    const rsa_number second = slots[m->first_thread + 1];
    rsa_block_add(&lowest, &lowest, &second, 0);
    const rsa_number quotient = rsa_block_low_product(lowest, m->inverse, 0);
    KERNEL_UNROLL
    for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) leaving.limb[i] = slots[above].limb[i] & ((u32)is_last - 1);
    excess += rsa_block_add(&leaving, &leaving, &sum, 0);
    sum = rsa_block_multiply_add(&leaving, &m->value, &quotient);
    excess = rsa_block_add(&sum, &sum, &high, excess);
  } while (++step < m->threads);

  KERNEL_LOCAL rsa_number* slots = m->boards->moving[step % 2];
  slots[m->thread] = leaving;
  rsa_barrier();
  const rsa_number arriving = slots[above]; /* The last thread gets the block just cleared. */
  rsa_settle(m, out, excess + rsa_block_add(out, &sum, &arriving, 0), false);
}

KERNEL_FN void rsa_multiply_unrolled(const rsa_modulus* m, rsa_number* out, const rsa_number* a, const rsa_number* b) {
  rsa_multiply(m, out, a, b);
}

KERNEL_FN void rsa_square(const rsa_modulus* m, rsa_number* out, const rsa_number* a) { rsa_multiply(m, out, a, a); }
