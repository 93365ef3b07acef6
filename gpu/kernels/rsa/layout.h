/* How the host and the RSA kernels lay out a batch. Offsets count 32-bit words, and every number in a batch has the
 * same count of limbs, least significant first.
 *
 *   input:  a rsa_task for each request, then keys and operands
 *   output: a rsa_receipt for each request, then each request's number, if its kernel gives one */
#pragma once

#include "gpu/kernels/checksum.h"

/* A key is e in two words, and then these numbers. A public key ends before RSA_KEY_PRIMES. */
enum {
  RSA_KEY_MODULUS,
  RSA_KEY_R_SQUARED, /* R^2 mod n, where R = 2^(32 * limbs). */
  RSA_KEY_PRIMES,    /* p in the lower half, and q in the upper. */
  RSA_KEY_EXPONENTS, /* dp - 1 and dq - 1, likewise. */
  RSA_KEY_P_UNIT,    /* Below n: 1 mod p and 0 mod q. */
  RSA_KEY_Q_UNIT,    /* The reverse. */
  RSA_KEY_NUMBERS
};

KERNEL_FN u32 rsa_key_offset(u32 number, u32 limbs) { return 2 + number * limbs; }

typedef struct {
  u32 nonce;
  u32 key;           /* Its offset in the input, or in the key cache. */
  u32 key_is_cached; /* Only ever a private key. */
  u32 operands;      /* Their offset in the input. */
  u32 operand_count;
  u32 seal;
} rsa_task;

/* A kernel follows a task's offsets only if the seal fits, so that a spoilt upload cannot send it out of bounds. */
KERNEL_FN u32 rsa_task_seal(const rsa_task* task, u32 limbs) {
  return (u32)(checksum_start(task->nonce) + checksum_term(0, task->key) + checksum_term(1, task->key_is_cached) +
               checksum_term(2, task->operands) + checksum_term(3, task->operand_count) + checksum_term(4, limbs));
}

typedef struct {
  u64 checksum;
  u32 verdict; /* 0 if a private operation failed its check, or a product did not match. Otherwise 1. */
  u32 unused;
} rsa_receipt;

/* Where the parts of a request begin among the checksum's positions. The key's words come first. */
enum { RSA_SUM_OPERAND_COUNT = 2046, RSA_SUM_VERDICT = 2047, RSA_SUM_RESULT = 2048, RSA_SUM_OPERANDS = 4096 };

/* A kernel's one scalar parameter is requests * RSA_SHAPE_REQUEST + the threads that share each request. */
enum { RSA_SHAPE_REQUEST = 128 };

/* The most threads in an OpenCL work-group whose teams share numbers. */
enum { RSA_LARGEST_GROUP = 64 };
