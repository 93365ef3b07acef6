/* The one entry point of a module whose secret powers run on the FP64 units. entries.cl has its twin. */
#define RSA_ON_FP64
#include "gpu/kernels/rsa/operations.h"

/* The loops are bound by the two register banks. Given spare registers, ptxas keeps every sum in the odd bank, and the
 * kernel runs slower. Given too few, it stops overlapping the products. */
#define RSA_REGISTERS (RSA_OWN_LIMBS == 16 ? 200 : 168)

KERNEL_ENTRY __maxnreg__(RSA_REGISTERS)
    rsa_private(const u32* input, const u32* key_cache, rsa_receipt* output, u32 shape) {
  RSA_DEFINE_TEAM(team, shape % RSA_SHAPE_REQUEST);
  rsa_request request;
  if (rsa_begin(&request, input, key_cache, shape, team)) rsa_answer_private(&request, output);
}
