/* A kernel for each field and scalar operation. It takes four operands for each thread, and gives one result. */
#include "gpu/kernels/p256/field.h"
#include "gpu/kernels/p256/scalar.h"

#define P256_PROBES(PROBE)                                                                              \
  PROBE(field_add, p256_field_add(in[0], in[1]))                                                        \
  PROBE(field_sub, p256_field_sub(in[0], in[1]))                                                        \
  PROBE(field_negate, p256_field_negate(in[0]))                                                         \
  PROBE(field_halve, p256_field_halve(in[0]))                                                           \
  PROBE(field_mul, p256_field_mul_inline(in[0], in[1]))                                                 \
  PROBE(field_square, p256_field_square_inline(in[0]))                                                  \
  PROBE(field_difference, p256_field_reduce_difference(u256_mul(in[0], in[1]), u256_mul(in[2], in[3]))) \
  PROBE(field_invert, p256_field_invert_var(in[0]))                                                     \
  PROBE(field_root, p256_field_square_root(in[0]))                                                      \
  PROBE(scalar_mul, p256_scalar_mul(in[0], in[1]))                                                      \
  PROBE(scalar_invert, p256_scalar_invert_var(in[0]))                                                   \
  PROBE(scalar_in_range, u256_small(p256_scalar_in_range(in[0])))                                       \
  PROBE(scalar_signs, p256_digits_of(in[0]).signs)

#define DEFINE_PROBE(name, expression)                                                                    \
  KERNEL_ENTRY probe_##name(KERNEL_GLOBAL const u256* operands, KERNEL_GLOBAL u256* results, u32 count) { \
    const u32 index = KERNEL_THREAD_INDEX;                                                                \
    KERNEL_GLOBAL const u256* in = operands + 4 * index;                                                  \
    if (index < count) results[index] = expression;                                                       \
  }

P256_PROBES(DEFINE_PROBE)
