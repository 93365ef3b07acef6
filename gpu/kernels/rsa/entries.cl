/* The entry points of an RSA module, for CUDA and OpenCL alike. layout.h describes their parameters. */
#include "gpu/kernels/rsa/operations.h"

KERNEL_ENTRY rsa_public(const KERNEL_GLOBAL u32* input, KERNEL_GLOBAL rsa_receipt* output, u32 shape) {
  RSA_DEFINE_TEAM(team, shape % RSA_SHAPE_REQUEST);
  rsa_request request;
  if (rsa_begin(&request, input, input, shape, team)) rsa_answer_public(&request, output);
}

KERNEL_ENTRY rsa_private(const KERNEL_GLOBAL u32* input, const KERNEL_GLOBAL u32* key_cache,
                         KERNEL_GLOBAL rsa_receipt* output, u32 shape) {
  RSA_DEFINE_TEAM(team, shape % RSA_SHAPE_REQUEST);
  rsa_request request;
  if (rsa_begin(&request, input, key_cache, shape, team)) rsa_answer_private(&request, output);
}

KERNEL_ENTRY rsa_product(const KERNEL_GLOBAL u32* input, KERNEL_GLOBAL rsa_receipt* output, u32 shape) {
  RSA_DEFINE_TEAM(team, shape % RSA_SHAPE_REQUEST);
  rsa_request request;
  if (rsa_begin(&request, input, input, shape, team)) rsa_answer_product(&request, output);
}

KERNEL_ENTRY rsa_product_check(const KERNEL_GLOBAL u32* input, KERNEL_GLOBAL rsa_receipt* output, u32 shape) {
  RSA_DEFINE_TEAM(team, shape % RSA_SHAPE_REQUEST);
  rsa_request request;
  if (rsa_begin(&request, input, input, shape, team)) rsa_answer_product_check(&request, output);
}
