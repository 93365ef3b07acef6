/* TweAES-128 and TweAES-128-6 on one bitsliced block, which suits ESTATE's serial chains.
 *
 * Sliced, bit b of the byte in row r and column c is bit 8r + 4(b / 4) + c of word b % 4. The rounds are fixsliced
 * (Adomnicai and Peyrin, 2021): ShiftRows is left out, so after n rounds each row r lags by nr columns. MixColumns
 * reads along that slant, and keys and tweaks are slanted to match. */
#pragma once

#include "core/estate/portable/aes_sbox.h"
#include "core/estate/portable/block.h"

/* Slices a block, and also undoes that. */
ESTATE_INLINE estate_block aes_slice(estate_block x) {
  return estate_transpose(estate_transpose(x, 1, 1, 0x55555555), 2, 2, 0x33333333);
}

/* Applies ShiftRows `times` times to one word. Four times change nothing. */
ESTATE_INLINE estate_word aes_shift_rows(estate_word x, u32 times) {
  if (times % 4 == 0) return x;
  if (times % 4 == 2) return estate_swap_bits(x, 0x33003300, 2);
  x = estate_swap_bits(x, times % 4 == 1 ? 0x33330000 : 0x00333300, 2);
  return (x & 0x00FF00FF) | (estate_rotate_fields(x, 4, 1) & 0xFF00FF00);
}

/* Gives each byte the one that is `rows` further down its column, in the given round. */
ESTATE_INLINE estate_word aes_below(estate_word x, u32 rows, u32 round) {
  const u32 columns = rows * round % 4, unwrapped = 0x11111111U * (0xFU >> columns);
  return (estate_rotate(x, 8 * rows + columns) & unwrapped) | (estate_rotate(x, 8 * rows + columns - 4) & ~unwrapped);
}

/* Multiplies each byte by 2: bit 7 falls off into bits 0, 1, 3 and 4. */
ESTATE_INLINE estate_block aes_double(estate_block x) {
  const estate_word top = x.w[3] >> 4 & 0x0F0F0F0F;
  const estate_block doubled = {{top | ((x.w[3] ^ top) & 0x0F0F0F0F) << 4, x.w[0] ^ top, x.w[1], x.w[2] ^ top}};
  return doubled;
}

/* a[r] becomes 2(a[r] + a[r+1]) + a[r+1] + (a[r+2] + a[r+3]). */
ESTATE_INLINE estate_block aes_mix_columns(estate_block x, u32 round) {
  estate_block pairs, rest;
  KERNEL_UNROLL
  for (u32 i = 0; i < 4; ++i) {
    const estate_word next = aes_below(x.w[i], 1, round);
    pairs.w[i] = x.w[i] ^ next;
    rest.w[i] = next ^ aes_below(pairs.w[i], 2, round);
  }
  return estate_xor(aes_double(pairs), rest);
}

/* Fills in 11 sliced and slanted round keys. */
KERNEL_FN void aes_expand_key(estate_block* round_keys, estate_block key) {
  key = round_keys[0] = aes_slice(key);
  u32 round_constant = 1;
  KERNEL_UNROLL
  for (u32 round = 1; round <= 10; ++round) {
    const estate_block substituted = aes_sub_bytes(key);
    KERNEL_UNROLL
    for (u32 i = 0; i < 4; ++i) {
      /* Column 0 takes in column 3, one row down, and then each column takes in all those before it. */
      estate_word word =
          key.w[i] ^ (estate_rotate(substituted.w[i], 8 + 3) & 0x11111111) ^ (round_constant >> i & 0x11);
      word ^= word << 1 & 0xEEEEEEEE;
      word ^= word << 2 & 0xCCCCCCCC;
      key.w[i] = word;
      round_keys[round].w[i] = aes_shift_rows(word, 3 * round);
    }
    round_constant = round_constant << 1 ^ (round_constant >> 7) * 0x11B;
  }
}

/* Adds bit j of the tweak to bit 0 of byte j, after an even round. */
ESTATE_INLINE estate_block aes_add_tweak(estate_block x, u32 tweak, u32 round) {
  const u32 first_column = (tweak & 15) * 0x00204081 & 0x01010101;
  const u32 second_column = (tweak >> 4) * 0x00204081 & 0x01010101;
  const u32 mask = first_column | second_column << 1;
  x.w[0] ^= round % 4 == 0 ? mask : (mask & 0x00FF00FF) | (mask & 0xFF00FF00) << 2;
  return x;
}

/* Adds the key and the tweak that end one round, and runs the next round as far as its own key. */
ESTATE_INLINE estate_block aes_advance(const estate_block* round_keys, u32 tweak, estate_block x, u32 round) {
  x = estate_xor(x, round_keys[round]);
  if (round > 0 && round % 2 == 0) x = aes_add_tweak(x, tweak, round);
  x = aes_sub_bytes(x);
  return round == 9 ? x : aes_mix_columns(x, round + 1);
}

/* Enciphers a sliced block. */
ESTATE_INLINE estate_block aes_encipher(const estate_block* round_keys, u32 tweak, estate_block x) {
  KERNEL_UNROLL
  for (u32 round = 0; round < 6; ++round) x = aes_advance(round_keys, tweak, x, round);
  if (tweak != ESTATE_TWEAK_SIX_ROUNDS) {
    KERNEL_UNROLL
    for (u32 round = 6; round < 10; ++round) x = aes_advance(round_keys, tweak, x, round);
  }
  /* Both ciphers end with key 10, and with rows that lag by two rounds. */
  KERNEL_UNROLL
  for (u32 i = 0; i < 4; ++i) x.w[i] = aes_shift_rows(x.w[i] ^ round_keys[10].w[i], 2);
  return x;
}
