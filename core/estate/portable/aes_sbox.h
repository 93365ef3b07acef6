/* The AES S-box as logic gates: the circuit of Boyar and Peralta, "A new combinational logic minimization technique
 * with applications to cryptology" (2010), with their names for the wires. */
#pragma once

#include "core/estate/portable/block.h"

/* Substitutes the 16 bytes of a sliced block; see aes.h. */
ESTATE_INLINE estate_block aes_sub_bytes(estate_block in) {
  /* x0 is the most significant bit. Only the low nibbles of each wire mean anything. */
  const estate_word x0 = in.w[3] >> 4, x1 = in.w[2] >> 4, x2 = in.w[1] >> 4, x3 = in.w[0] >> 4;
  const estate_word x4 = in.w[3], x5 = in.w[2], x6 = in.w[1], x7 = in.w[0];

  /* Into the tower field. */
  const estate_word y14 = x3 ^ x5, y13 = x0 ^ x6, y9 = x0 ^ x3, y8 = x0 ^ x5, t0 = x1 ^ x2, y1 = t0 ^ x7;
  const estate_word y4 = y1 ^ x3, y12 = y13 ^ y14, y2 = y1 ^ x0, y5 = y1 ^ x6, y3 = y5 ^ y8, t1 = x4 ^ y12;
  const estate_word y15 = t1 ^ x5, y20 = t1 ^ x1, y6 = y15 ^ x7, y10 = y15 ^ t0, y11 = y20 ^ y9, y7 = x7 ^ y11;
  const estate_word y17 = y10 ^ y11, y19 = y10 ^ y8, y16 = t0 ^ y11, y21 = y13 ^ y16, y18 = x0 ^ y16;

  /* The norm, in GF(16). */
  const estate_word t2 = y12 & y15, t4 = (y3 & y6) ^ t2, t6 = (y4 & x7) ^ t2;
  const estate_word t7 = y13 & y16, t9 = (y5 & y1) ^ t7, t11 = (y2 & y7) ^ t7;
  const estate_word t12 = y9 & y11, t14 = (y14 & y17) ^ t12, t16 = (y8 & y10) ^ t12;
  const estate_word t21 = t4 ^ t14 ^ y20, t22 = t6 ^ t16 ^ y19, t23 = t9 ^ t14 ^ y21, t24 = t11 ^ t16 ^ y18;

  /* Its inverse. */
  const estate_word t25 = t21 ^ t22, t26 = t21 & t23, t27 = t24 ^ t26, t29 = (t25 & t27) ^ t22;
  const estate_word t33 = ((t22 ^ t26) & (t23 ^ t24)) ^ t24, t36 = t24 & (t27 ^ t33), t37 = t36 ^ t23 ^ t33;
  const estate_word t40 = t25 ^ (t29 & (t27 ^ t36));

  /* Times the input's conjugate. */
  const estate_word t41 = t40 ^ t37, t42 = t29 ^ t33, t43 = t29 ^ t40, t44 = t33 ^ t37, t45 = t42 ^ t41;
  const estate_word z0 = t44 & y15, z1 = t37 & y6, z2 = t33 & x7, z3 = t43 & y16, z4 = t40 & y1, z5 = t29 & y7;
  const estate_word z6 = t42 & y11, z7 = t45 & y17, z8 = t41 & y10, z9 = t44 & y12, z10 = t37 & y3, z11 = t33 & y4;
  const estate_word z12 = t43 & y13, z13 = t40 & y5, z14 = t29 & y2, z15 = t42 & y9, z16 = t45 & y14, z17 = t41 & y8;

  /* Out of the tower field, and through the affine map. */
  const estate_word t46 = z15 ^ z16, t48 = z5 ^ z13, t49 = z9 ^ z10, t50 = z2 ^ z12, t52 = z7 ^ z8, t53 = z0 ^ z3;
  const estate_word t55 = z16 ^ z17, t57 = t50 ^ t53, t58 = z4 ^ t46, t59 = z3 ^ z6 ^ z7, t61 = z14 ^ t57;
  const estate_word t62 = t52 ^ t58, t63 = t49 ^ t58, t64 = z4 ^ t59, t65 = t61 ^ t62, t66 = z1 ^ t63;
  const estate_word s0 = t59 ^ t63, s3 = t53 ^ t66, s1 = ~(t64 ^ s3), s2 = ~(t55 ^ t64 ^ t65), s4 = z2 ^ z5 ^ t66;
  const estate_word s5 = z10 ^ z11 ^ t65, s6 = ~(z12 ^ t48 ^ t62), s7 = ~(t48 ^ t46 ^ t57);

  const u32 low = 0x0F0F0F0F;
  const estate_block out = {{(s7 & low) | (s3 & low) << 4, (s6 & low) | (s2 & low) << 4, (s5 & low) | (s1 & low) << 4,
                             (s4 & low) | (s0 & low) << 4}};
  return out;
}
