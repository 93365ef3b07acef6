/* Runs the FP64 arithmetic on digits that a test chooses. Each thread has one lane's share of a case. */
#include "gpu/kernels/rsa/number.h"
#include "gpu/kernels/rsa/warp_fp64_convert.h"

typedef struct {
  rsa_number modulus;
  rsa_fp64_number a, b;
} probe_operands;

typedef struct {
  rsa_fp64_number modulus, product, square;
  rsa_number a_over_r;
} probe_results;

KERNEL_ENTRY probe(const probe_operands* operands, probe_results* results, u32 lanes) {
  const probe_operands in = operands[KERNEL_THREAD_INDEX];
  RSA_DEFINE_TEAM(team, 2 * lanes);
  rsa_modulus pair = {in.modulus};
  rsa_modulus_prepare(&team, &pair, 2);
  rsa_fp64_modulus m;
  rsa_fp64_modulus_prepare(&pair, &m);

  probe_results out = {m.value};
  rsa_fp64_multiply(&m, &out.product, &in.a, &in.b);
  rsa_fp64_square(&m, &out.square, &in.a);
  rsa_fp64_divide_by_r(&pair, &m, &out.a_over_r, &in.a);
  results[KERNEL_THREAD_INDEX] = out;
}
