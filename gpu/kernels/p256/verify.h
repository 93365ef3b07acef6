/* ECDSA verification (FIPS 186-5, 6.4.2): is r the x of (digest / s) * G + (r / s) * key, modulo n? All inputs are
 * public, so time may depend on them. The steps are apart so that several threads can share the sum; see lanes.h. */
#pragma once

#include "gpu/kernels/p256/table.h"

/* The memory that a launch works with. */
typedef struct {
  p256_header header;
  KERNEL_GLOBAL const p256_job* jobs;
  KERNEL_GLOBAL const p256_affine* generator;
  KERNEL_GLOBAL const p256_affine* pool;
  KERNEL_GLOBAL p256_field* scratch; /* For each thread with a new key, a row and then its ratios. */
} p256_batch;

/* A verification in progress. A job is read in two parts, each when it is needed, to spare registers. */
typedef struct {
  u32 verdict; /* P256_VALID until something is found wrong. */
  u64 checksum;
  u32 slot, seal;
  p256_point key; /* Only without a slot: a key that has a table is known to be valid. */
  u256 r;
} p256_claim;

/* Makes nvcc add up a checksum here. It would rather keep the words in registers until the sum is used. */
KERNEL_FN u64 p256_settled(u64 checksum) {
#if defined(__CUDACC__)
  asm volatile("" : "+l"(checksum));
#endif
  return checksum;
}

KERNEL_FN KERNEL_GLOBAL const p256_job* p256_jobs(KERNEL_GLOBAL const p256_header* input) {
  return (KERNEL_GLOBAL const p256_job*)(input + 1);
}

KERNEL_FN bool p256_key_point_var(p256_affine* point, const p256_key* key) {
  const bool compressed = key->form == P256_COMPRESSED_EVEN || key->form == P256_COMPRESSED_ODD;
  const u256 y = u256_select(compressed, u256_small(key->form & 1), u256_from_big_endian(key->y));
  return (compressed || key->form == P256_UNCOMPRESSED) &&
         p256_decode_key_var(point, u256_from_big_endian(key->x), y, compressed);
}

/* Starts on job number `index` by checking its key. */
KERNEL_FN p256_claim p256_open_claim_var(const p256_batch* batch, u32 index) {
  const p256_key key = batch->jobs[index].key;
  p256_affine point = {u256_small(0), u256_small(0)};
  u32 verdict = P256_VALID;
  const u64 checksum = p256_settled(p256_key_checksum(&key));
  if (index < batch->header.new_keys ? key.slot != P256_NO_SLOT : key.slot >= batch->header.slots) {
    verdict = P256_DAMAGED;
  } else if (key.slot == P256_NO_SLOT && !p256_key_point_var(&point, &key)) {
    verdict = P256_INVALID_KEY;
  }
  const p256_claim claim = {verdict, checksum, key.slot, key.seal, p256_point_of(point), u256_small(0)};
  return claim;
}

/* The table to multiply a valid key by: the one in its slot, or else a row made now in this thread's scratch. */
KERNEL_FN p256_table p256_key_table_var(const p256_batch* batch, const p256_claim* claim, u32 thread) {
  if (claim->slot != P256_NO_SLOT) {
    const u32 window = batch->header.slot_window;
    const p256_table table = {batch->pool + (u64)claim->slot * p256_table_size(window), window, claim->seal, true};
    return table;
  }
  const u32 size = p256_row_size(batch->header.new_key_window);
  KERNEL_GLOBAL p256_field* room = batch->scratch + (u64)thread * size * 3;
  KERNEL_GLOBAL p256_affine* row = (KERNEL_GLOBAL p256_affine*)room;
  p256_fill_row_var(row, room + 2 * size, size, claim->seal, claim->key, p256_double_times(claim->key, 1));
  const p256_table table = {row, batch->header.new_key_window, claim->seal, false};
  return table;
}

/* Checks the signature's ranges, and returns one lane's share of the sum, if the claim may still be valid. */
KERNEL_FN p256_point p256_share_of_sum_var(const p256_batch* batch, p256_claim* claim, u32 index, u32 lane, u32 lanes) {
  const p256_table generator = {batch->generator, batch->header.generator_window, batch->header.generator_seal, true};
  p256_table table = generator;
  if (claim->verdict == P256_VALID) table = p256_key_table_var(batch, claim, index * lanes + lane);

  const p256_signature signature = batch->jobs[index].signature;
  claim->checksum = p256_settled(claim->checksum + p256_signature_checksum(&signature));
  claim->r = u256_from_big_endian(signature.r);
  const u256 s = u256_from_big_endian(signature.s);
  if (claim->verdict == P256_VALID && !(p256_scalar_in_range(claim->r) && p256_scalar_in_range(s))) {
    claim->verdict = P256_INVALID_SIGNATURE;
  }
  p256_point sum = p256_infinity();
  if (claim->verdict != P256_VALID) return sum;

  const u256 s_inverse = p256_scalar_invert_var(s);
  const u256 generator_scalar = p256_scalar_mul(u256_from_big_endian(signature.digest), s_inverse);
  u256 scalar = p256_scalar_mul(claim->r, s_inverse);
  /* One loop serves both terms, so that the hot code fits the instruction cache. */
  KERNEL_NO_UNROLL
  for (int term = 0; term < 2; ++term) {
    sum = p256_add_multiple_var(sum, scalar, table, p256_share_of_rows(table.window, lane, lanes));
    scalar = generator_scalar;
    table = generator;
  }
  return sum;
}

/* Compares without an inversion: the sum's x / z^2 must be r, or r + n where that is below p. */
KERNEL_FN u32 p256_judge_var(p256_point sum, u256 r) {
  if (p256_is_infinity(sum)) return P256_INVALID_SIGNATURE;
  if (!p256_is_on_curve(sum)) return P256_DAMAGED;
  /* Multiplying a number by an element gives a number. */
  const u256 x = p256_field_to_number(sum.x);
  const p256_field zz = p256_field_square(sum.z);
  if (u256_equal(x, p256_field_mul(r, zz))) return P256_VALID;
  if (!u256_less(r, u256_sub(p256_prime(), p256_order()))) return P256_INVALID_SIGNATURE;
  return u256_equal(x, p256_field_mul(u256_add(r, p256_order()), zz)) ? P256_VALID : P256_INVALID_SIGNATURE;
}

KERNEL_FN p256_result p256_close_claim_var(const p256_batch* batch, const p256_claim* claim, p256_point sum) {
  const u32 verdict = claim->verdict == P256_VALID ? p256_judge_var(sum, claim->r) : claim->verdict;
  const p256_result result = {claim->checksum + p256_verdict_checksum(verdict, batch->header.checksum), verdict, 0};
  return result;
}
