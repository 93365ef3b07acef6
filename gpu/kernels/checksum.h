/* The checksum that ties a result to its request: a weighted sum over the nonce and every word of input, key and
 * output. The kernel sums what it read and wrote, and the host what it sent and received. A change in the nonce or in
 * any one word always changes the sum. Terms add in any order, so lanes can share the work and a key's part can be
 * summed once. It catches accidents, not a malicious driver. Constant time. */
#pragma once

#include "core/base/kernel_target.h"

KERNEL_FN u64 checksum_start(u32 nonce) { return nonce * (u64)0x9E3779B97F4A7C15UL; }

/* A position's spread is (position + 1) steps. These are macros so that the host can apply them to vectors. */
#define CHECKSUM_STEP 0x85EBCA6BU
#define CHECKSUM_WEIGHT(spread) (((spread) ^ ((spread) >> 15)) | 1)

/* The term for one word. Each word that a checksum covers has its own position. */
KERNEL_FN u64 checksum_term(u32 position, u32 word) {
  const u32 spread = (position + 1) * CHECKSUM_STEP;
  return (u64)word * CHECKSUM_WEIGHT(spread);
}
