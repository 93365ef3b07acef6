/* TweGIFT-128 on one bitsliced block.
 *
 * Sliced, bit b of nibble j is bit j of word b. The rounds are fixsliced (Adomnicai, Najm and Peyrin, 2020): word 3 is
 * never permuted, and the others move only relative to it, which takes little more than a rotation. Word 3's
 * permutation has order 5, so every fifth round, where the tweaks go, ends in the usual order. */
#pragma once

#include "core/estate/portable/block.h"

ESTATE_INLINE estate_block gift_slice(estate_block x) {
  x = estate_transpose(estate_transpose(x, 2, 16, 0x0000FFFF), 1, 8, 0x00FF00FF);
  x = estate_transpose(estate_transpose(x, 2, 4, 0x0F0F0F0F), 1, 2, 0x33333333);
  x = estate_transpose(x, 2, 1, 0x55555555);
  const estate_block sliced = {{x.w[0], x.w[2], x.w[1], x.w[3]}};
  return sliced;
}

ESTATE_INLINE estate_block gift_unslice(estate_block sliced) {
  estate_block x = {{sliced.w[0], sliced.w[2], sliced.w[1], sliced.w[3]}};
  x = estate_transpose(x, 2, 1, 0x55555555);
  x = estate_transpose(estate_transpose(x, 1, 2, 0x33333333), 2, 4, 0x0F0F0F0F);
  return estate_transpose(estate_transpose(x, 1, 8, 0x00FF00FF), 2, 16, 0x0000FFFF);
}

ESTATE_INLINE estate_block gift_sub_cells(estate_block x) {
  estate_word a = x.w[0], b = x.w[1], c = x.w[2], d = x.w[3];
  b ^= a & c;
  a ^= b & d;
  c ^= a | b;
  d ^= c;
  b ^= d;
  c ^= a & b;
  const estate_block out = {{~d, b, c, a}};
  return out;
}

/* Permutes word 3 - `steps` relative to word 3: within each four neighbouring nibbles, its bits move up by `steps`. The
 * phase, which counts earlier rounds modulo 5, says where those neighbours now lie. */
ESTATE_INLINE estate_word gift_permute(estate_word x, u32 steps, u32 phase) {
  if (phase == 0) return estate_rotate_fields(x, 4, 4 - steps);
  if (phase == 1) return estate_rotate_fields(x, 16, 16 - 4 * steps);
  if (phase == 2 && steps == 2) return estate_swap_bits(x, 0x55555555, 1);
  if (phase == 2) return estate_rotate(estate_swap_bits(x, steps == 1 ? 0x55550000 : 0x00005555, 1), 16);
  if (phase == 3) return estate_rotate_fields(x, 8, 2 * steps);
  return estate_rotate(x, 8 * steps);
}

/* Exchanges bit 4 of each bit's position with bit 0, 1, 2 or 3, complementing both if that is 1 or 3. */
ESTATE_INLINE estate_word gift_exchange(estate_word x, u32 bit) {
  if (bit == 0) return estate_swap_bits(x, 0xAAAA, 15);
  if (bit == 1) return estate_swap_bits(x, 0x3333, 18);
  if (bit == 2) return estate_swap_bits(x, 0xF0F0, 12);
  return estate_swap_bits(x, 0x00FF, 24);
}

/* Puts a word into the order that the state has after a round in this phase. That order rotates the five bits of a
 * position by 2 for each round, and a rotation is four exchanges. */
ESTATE_INLINE estate_word gift_reorder(estate_word x, u32 phase) {
  if (phase == 4) return x;
  KERNEL_UNROLL
  for (u32 i = 1; i <= 4; ++i) x = gift_exchange(x, (4 + 2 * (phase + 1) * i) % 5);
  return x;
}

/* Fills in 20 blocks: two words for each of the 40 rounds, in the state's order. */
KERNEL_FN void gift_expand_key(estate_block* round_keys, estate_block key) {
  KERNEL_UNROLL
  for (u32 cycle = 0; cycle < 8; ++cycle) {
    KERNEL_UNROLL
    for (u32 phase = 0; phase < 5; ++phase) {
      const u32 round = 5 * cycle + phase;
      round_keys[round / 2].w[round % 2 * 2] = gift_reorder(key.w[0], phase);
      round_keys[round / 2].w[round % 2 * 2 + 1] = gift_reorder(key.w[2], phase);
      const estate_word low = estate_rotate_fields(key.w[0], 16, 12), high = estate_rotate_fields(key.w[0], 16, 2);
      const estate_block shifted = {{key.w[1], key.w[2], key.w[3], (low & 0x0000FFFF) | (high & 0xFFFF0000)}};
      key = shifted;
    }
  }
}

/* Enciphers a sliced block. */
ESTATE_INLINE estate_block gift_encipher(const estate_block* round_keys, u32 tweak, estate_block x) {
  const estate_word zero = {0};
  u32 round_constant = 0;
  KERNEL_UNROLL
  for (u32 cycle = 0; cycle < 8; ++cycle) {
    if (cycle > 0) x.w[0] ^= tweak * 0x01010101;
    KERNEL_UNROLL
    for (u32 phase = 0; phase < 5; ++phase) {
      const u32 round = 5 * cycle + phase;
      round_constant = (round_constant << 1 & 63) | ((round_constant >> 5 ^ round_constant >> 4 ^ 1) & 1);
      x = gift_sub_cells(x);
      x.w[0] = gift_permute(x.w[0], 3, phase);
      x.w[1] = gift_permute(x.w[1], 2, phase) ^ round_keys[round / 2].w[round % 2 * 2];
      x.w[2] = gift_permute(x.w[2], 1, phase) ^ round_keys[round / 2].w[round % 2 * 2 + 1];
      x.w[3] ^= gift_reorder(zero | round_constant | 0x80000000, phase);
    }
  }
  return x;
}
