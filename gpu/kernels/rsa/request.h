/* A team's access to its request. Whatever it reads or writes through these functions joins the checksum. */
#pragma once

#include "gpu/kernels/rsa/layout.h"
#include "gpu/kernels/rsa/number.h"

typedef struct {
  rsa_team team;
  u32 batch_size;
  const KERNEL_GLOBAL u32* key;
  const KERNEL_GLOBAL u32* operands;
  u32 operand_count;
  u64 e;
  rsa_modulus n;
  rsa_number r_squared;
  u64 checksum; /* This thread's terms. */
} rsa_request;

KERNEL_FN void rsa_add_to_checksum(rsa_request* request, const rsa_number* x, u32 position) {
  RSA_UNROLL
  for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) {
    request->checksum += checksum_term(position + request->team.first_limb + i, x->limb[i]);
  }
}

KERNEL_FN void rsa_read(const rsa_team* team, rsa_number* out, const KERNEL_GLOBAL u32* source) {
  RSA_UNROLL
  for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) out->limb[i] = source[team->first_limb + i];
}

/* The checksum expects each of the key's numbers, and each operand, to be read exactly once. */
KERNEL_FN void rsa_read_key(rsa_request* request, rsa_number* out, u32 number) {
  const u32 offset = rsa_key_offset(number, rsa_limbs(&request->team));
  rsa_read(&request->team, out, request->key + offset);
  rsa_add_to_checksum(request, out, offset);
}

/* Leaves out alone if the request has no such operand. */
KERNEL_FN void rsa_read_operand(rsa_request* request, rsa_number* out, u32 index) {
  if (index >= request->operand_count) return;
  const u32 offset = index * rsa_limbs(&request->team);
  rsa_read(&request->team, out, request->operands + offset);
  rsa_add_to_checksum(request, out, RSA_SUM_OPERANDS + offset);
}

/* Reads a number once more, which spares the registers that would have held it meanwhile. */
KERNEL_FN void rsa_read_again(const rsa_team* team, rsa_number* out, const volatile KERNEL_GLOBAL u32* source) {
  RSA_UNROLL
  for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) out->limb[i] = source[team->first_limb + i];
}

KERNEL_FN void rsa_read_public_key_again(rsa_request* request) {
  const rsa_team* team = &request->team;
  rsa_read_again(team, &request->n.value, request->key + rsa_key_offset(RSA_KEY_MODULUS, rsa_limbs(team)));
  rsa_read_again(team, &request->r_squared, request->key + rsa_key_offset(RSA_KEY_R_SQUARED, rsa_limbs(team)));
  rsa_modulus_prepare(team, &request->n, 1);
}

/* Reads the task and the public key. Returns false if the thread has nothing to do. A team beyond the end of the batch
 * that shares a warp or a work-group with one inside it repeats the last request, and writes nothing. */
KERNEL_FN bool rsa_begin(rsa_request* request, const KERNEL_GLOBAL u32* input, const KERNEL_GLOBAL u32* key_cache,
                         u32 shape, rsa_team team) {
  request->team = team;
  const u32 size = request->batch_size = shape / RSA_SHAPE_REQUEST;
  const rsa_task task = ((const KERNEL_GLOBAL rsa_task*)input)[team.request < size ? team.request : size - 1];
  const bool is_needed = rsa_any_team(&team, team.request < size);
  const bool is_spoilt = rsa_any_team(&team, task.seal != rsa_task_seal(&task, rsa_limbs(&team)));
  if (!is_needed || is_spoilt) return false;

  request->key = (task.key_is_cached ? key_cache : input) + task.key;
  request->operands = input + task.operands;
  request->operand_count = task.operand_count;
  const u32 e_low = request->key[0];
  const u32 e_high = request->key[1];
  request->e = (u64)e_high << 32 | e_low;
  const u64 shared_terms = checksum_start(task.nonce) + checksum_term(0, e_low) + checksum_term(1, e_high) +
                           checksum_term(RSA_SUM_OPERAND_COUNT, task.operand_count);
  request->checksum = team.first_limb == 0 ? shared_terms : 0;

  rsa_read_key(request, &request->n.value, RSA_KEY_MODULUS);
  rsa_read_key(request, &request->r_squared, RSA_KEY_R_SQUARED);
  rsa_modulus_prepare(&team, &request->n, 1);
  return true;
}

/* Writes the result and wipes it. */
KERNEL_FN void rsa_write_result(rsa_request* request, KERNEL_GLOBAL rsa_receipt* output, rsa_number* result) {
  const rsa_team* team = &request->team;
  rsa_add_to_checksum(request, result, RSA_SUM_RESULT);
  if (team->request < request->batch_size) {
    KERNEL_GLOBAL u32* own = (KERNEL_GLOBAL u32*)(output + request->batch_size) + team->request * rsa_limbs(team);
    RSA_UNROLL
    for (u32 i = 0; i < RSA_OWN_LIMBS; ++i) own[team->first_limb + i] = result->limb[i];
  }
  rsa_wipe(result);
}

KERNEL_FN void rsa_end(const rsa_request* request, KERNEL_GLOBAL rsa_receipt* output, u32 verdict) {
  const rsa_team* team = &request->team;
  const u64 checksum = rsa_team_sum(team, request->checksum) + checksum_term(RSA_SUM_VERDICT, verdict);
  if (team->request < request->batch_size && team->first_limb == 0) {
    output[team->request].checksum = checksum;
    output[team->request].verdict = verdict;
  }
  rsa_team_wipe(team);
}
