/* What passes between the host and the P-256 kernels. An input is one p256_header and then an array of p256_job. */
#pragma once

#include "gpu/kernels/checksum.h"
#include "gpu/kernels/p256/u256.h"

/* These match p256::P256KeyForm and P256Verdict. */
enum { P256_COMPRESSED_EVEN = 2, P256_COMPRESSED_ODD = 3, P256_UNCOMPRESSED = 4 };
enum { P256_VALID = 1, P256_INVALID_SIGNATURE = 2, P256_INVALID_KEY = 3, P256_DAMAGED = 4 };

#define P256_NO_SLOT 0xFFFFFFFFU

/* The most entries of a table that one thread builds. */
#define P256_RUN 128U

typedef struct __attribute__((aligned(16))) {
  u32 new_keys;         /* The first so many jobs have no table, and have room in the scratch buffer. */
  u32 new_key_window;   /* The bits in a digit, for those jobs. */
  u32 slots;            /* The tables that the pool has room for. */
  u32 slot_window;      /* The bits in a digit, for those tables. */
  u32 generator_window; /* The same for the generator's table. */
  u32 generator_seal;
  u32 lanes;    /* The threads that share a signature. */
  u32 checksum; /* Kernels do nothing unless it is right, since their addresses depend on the header. */
} p256_header;

/* The numbers in a job are big-endian bytes. */
typedef struct {
  u256 digest, r, s;
} p256_signature;

typedef struct {
  u256 x, y;
  u32 form;
  u32 nonce; /* The job's. */
  u32 slot;  /* Where in the pool the key's table is, or P256_NO_SLOT. */
  u32 seal;  /* That table's seal; see table.h. */
} p256_key;

/* A signature to verify, or a key to build a table for. */
typedef struct {
  p256_signature signature;
  p256_key key;
} p256_job;

typedef struct __attribute__((aligned(16))) {
  u64 checksum;
  u32 verdict;
  u32 unused;
} p256_result;

/* A table has a row for each digit of a scalar, and a row has an entry for each magnitude of a digit. */
KERNEL_FN u32 p256_rows(u32 window) { return (256 + window - 1) / window; }
KERNEL_FN u32 p256_row_size(u32 window) { return 1U << (window - 1); }
KERNEL_FN u32 p256_table_size(u32 window) { return p256_rows(window) * p256_row_size(window); }
KERNEL_FN u32 p256_run_size(u32 window) { return p256_row_size(window) < P256_RUN ? p256_row_size(window) : P256_RUN; }

KERNEL_FN u32 p256_header_checksum(p256_header header) {
  const u64 sum = checksum_start(1) + checksum_term(0, header.new_keys) + checksum_term(1, header.new_key_window) +
                  checksum_term(2, header.slots) + checksum_term(3, header.slot_window) +
                  checksum_term(4, header.generator_window) + checksum_term(5, header.generator_seal) +
                  checksum_term(6, header.lanes);
  return (u32)sum;
}

KERNEL_FN u64 p256_number_checksum(u32 first_position, u256 number) {
  u64 sum = 0;
  KERNEL_UNROLL
  for (u32 i = 0; i < 8; ++i) sum += checksum_term(first_position + i, number.limb[i]);
  return sum;
}

/* A job's checksum is the sum of the signature's and the key's. Each number's words are summed at their positions in
 * the job, so the host can do all five in one loop. */
KERNEL_FN u64 p256_signature_checksum(const p256_signature* signature) {
  return p256_number_checksum(0, signature->digest) + p256_number_checksum(8, signature->r) +
         p256_number_checksum(16, signature->s);
}

KERNEL_FN u64 p256_labels_checksum(const p256_key* key) {
  return checksum_start(key->nonce) + checksum_term(40, key->form) + checksum_term(41, key->slot) +
         checksum_term(42, key->seal);
}

KERNEL_FN u64 p256_key_checksum(const p256_key* key) {
  return p256_number_checksum(24, key->x) + p256_number_checksum(32, key->y) + p256_labels_checksum(key);
}

/* What a result's checksum adds to its job's. */
KERNEL_FN u64 p256_verdict_checksum(u32 verdict, u32 header_checksum) {
  return checksum_term(43, verdict) + checksum_term(44, header_checksum);
}
