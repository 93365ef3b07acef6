/* What ESTATE's block ciphers and its mode share: blocks, tweaks and bit shuffles. Nothing in this folder has a branch
 * or an address that depends on a key, a message or a tag. */
#pragma once

#include "core/base/kernel_target.h"

/* The ciphers use only logic and shifts, so a vector of words runs one message in each element. */
#ifndef ESTATE_WORD
#define ESTATE_WORD u32
#endif
typedef ESTATE_WORD estate_word;

/* For the parts of a round, which fold to a few instructions once the round's number is known. AddressSanitizer
 * would guard each inlined copy's variables, in frames too large for an ASYNC job. */
#if defined(__OPENCL_VERSION__) || defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__)
#define ESTATE_INLINE KERNEL_FN
#else
#define ESTATE_INLINE KERNEL_FN __attribute__((always_inline))
#endif

/* Sixteen bytes as little-endian words, or the same bits in a cipher's sliced order. */
typedef struct __attribute__((aligned(16))) {
  estate_word w[4];
} estate_block;

enum { ESTATE_TWEAES, ESTATE_TWEAES_6, ESTATE_TWEGIFT };

/* A four-bit tweak, followed by itself if its parity is even and by its complement if odd. */
#define ESTATE_EXPAND(t) ((t) | ((t) ^ (0x6996 >> (t)&1) * 15) << 4)

/* The tweaks, expanded. Expansion is linear, so ESTATE_TWEAK_SHORT is added to another with XOR. */
enum {
  ESTATE_TWEAK_PLAIN = ESTATE_EXPAND(0),
  ESTATE_TWEAK_NONCE = ESTATE_EXPAND(1),
  ESTATE_TWEAK_SHORT = ESTATE_EXPAND(1),
  ESTATE_TWEAK_AAD_END = ESTATE_EXPAND(2),
  ESTATE_TWEAK_MESSAGE_END = ESTATE_EXPAND(4),
  ESTATE_TWEAK_LONE_AAD_END = ESTATE_EXPAND(6),
  ESTATE_TWEAK_EMPTY = ESTATE_EXPAND(8),
  ESTATE_TWEAK_SIX_ROUNDS = ESTATE_EXPAND(15) /* Only sESTATE uses it, and always with TweAES-128-6. */
};

/* The tweak under which the tag's chain starts. For empty input this is ESTATE as designed: the designers' submitted
 * code used the usual tweak there, which reveals the chain's secret first value. */
ESTATE_INLINE u32 estate_first_tweak(u32 variant, bool is_empty) {
  if (is_empty) return ESTATE_TWEAK_EMPTY;
  return variant == ESTATE_TWEAES_6 ? ESTATE_TWEAK_SIX_ROUNDS : ESTATE_TWEAK_NONCE;
}

/* The tweak for the piece of a string that has `left` bytes from there to its end. */
ESTATE_INLINE u32 estate_piece_tweak(u32 variant, u64 left, u32 end_tweak) {
  if (left > 16) return variant == ESTATE_TWEAES_6 ? ESTATE_TWEAK_SIX_ROUNDS : ESTATE_TWEAK_PLAIN;
  return left == 16 ? end_tweak : end_tweak ^ ESTATE_TWEAK_SHORT;
}

ESTATE_INLINE estate_block estate_xor(estate_block a, estate_block b) {
  const estate_block sum = {{a.w[0] ^ b.w[0], a.w[1] ^ b.w[1], a.w[2] ^ b.w[2], a.w[3] ^ b.w[3]}};
  return sum;
}

/* Rotates right, by any count. */
ESTATE_INLINE estate_word estate_rotate(estate_word x, u32 count) {
  return x >> (count & 31) | x << ((32 - count) & 31);
}

/* Rotates each field of 4, 8 or 16 bits right, by a count below its width. */
ESTATE_INLINE estate_word estate_rotate_fields(estate_word x, u32 width, u32 count) {
  const u32 low = 0xFFFFFFFFU / ((1U << width) - 1) * ((1U << (width - count)) - 1);
  return (x >> count & low) | (x << (width - count) & ~low);
}

/* Exchanges the bits under the mask with those that lie `distance` above them. */
ESTATE_INLINE estate_word estate_swap_bits(estate_word x, u32 mask, u32 distance) {
  const estate_word difference = (x ^ x >> distance) & mask;
  return x ^ difference ^ difference << distance;
}

/* Exchanges one bit of a word's index, `stride` (1 or 2), with one bit of the position in the word, `distance`. The
 * mask holds the positions that lack that bit. */
ESTATE_INLINE estate_block estate_transpose(estate_block x, u32 stride, u32 distance, u32 mask) {
  KERNEL_UNROLL
  for (u32 pair = 0; pair < 2; ++pair) {
    const u32 low = pair * (3 - stride);
    const estate_word difference = (x.w[low] >> distance ^ x.w[low + stride]) & mask;
    x.w[low] ^= difference << distance;
    x.w[low + stride] ^= difference;
  }
  return x;
}
