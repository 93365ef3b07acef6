/* The constant of Montgomery's reduction. */
#pragma once

#include "core/base/kernel_target.h"

/* -1 / odd mod 2^32. The first guess has five bits right, and each of Newton's steps doubles that. Constant time. */
KERNEL_FN u32 rsa_negated_inverse(u32 odd) {
  u32 inverse = (3 * odd) ^ 2;
  for (int step = 0; step < 3; ++step) inverse *= 2 - odd * inverse;
  return 0 - inverse;
}
