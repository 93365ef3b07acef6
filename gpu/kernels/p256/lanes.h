/* The latency form, for CUDA only: 4, 8, 16 or 32 neighbouring threads share a signature. Each adds up a share of the
 * digits, and the shares are then added in a tree. With a new key, each lane first needs the key times its share's
 * place value, so four lanes at a time also share the multiplications of each doubling.
 *
 * Every thread of a warp must call these functions together. */
#pragma once

#include "gpu/kernels/p256/verify.h"

#define WHOLE_WARP 0xFFFFFFFF

/* What lane `source` of this thread's group of `lanes` holds. */
KERNEL_FN u256 u256_from_lane(u256 a, u32 source, u32 lanes) {
  KERNEL_UNROLL
  for (int i = 0; i < 8; ++i) a.limb[i] = __shfl_sync(WHOLE_WARP, a.limb[i], source, lanes);
  return a;
}

KERNEL_FN u256 u256_choose(u32 role, u256 for_0, u256 for_1, u256 for_others) {
  return u256_select(role == 0, for_0, u256_select(role == 1, for_1, for_others));
}

/* 2^count * a, where a has z = 1 and is the same in each four lanes, but the count is each lane's own. This is
 * p256_double in three rounds of multiplications, which it takes z^4 to be kept at hand for. */
KERNEL_FN p256_point p256_double_together(p256_point a, u32 count, u32 lane) {
  const u32 role = lane % 4;
  p256_field z4 = a.z;
  p256_point out = a;
  KERNEL_NO_UNROLL
  for (u32 done = 1; __any_sync(WHOLE_WARP, done <= count); ++done) {
    const p256_field first = p256_field_square_inline(u256_select(role == 0, a.x, a.y));
    const p256_field yy = u256_from_lane(first, 1, 4);
    const p256_field third = p256_field_sub(first, z4);
    const p256_field slope = p256_field_add(third, p256_field_halve(third)); /* In role 0 only. */

    const p256_field second =
        p256_field_mul_inline(u256_choose(role, slope, a.x, yy), u256_select(role == 0, slope, yy));
    const p256_field xyy = u256_from_lane(second, 1, 4);
    const p256_field yyyy = u256_from_lane(second, 2, 4);
    a.x = p256_field_sub(p256_field_sub(u256_from_lane(second, 0, 4), xyy), xyy);

    const p256_field last = p256_field_mul_inline(u256_choose(role, slope, yyyy, a.y),
                                                  u256_choose(role, p256_field_sub(xyy, a.x), z4, a.z));
    a.y = p256_field_sub(u256_from_lane(last, 0, 4), yyyy);
    z4 = u256_from_lane(last, 1, 4);
    a.z = u256_from_lane(last, 2, 4);
    if (done == count) out = a;
  }
  return out;
}

/* The sum of all the group's shares, in its lane 0. */
KERNEL_FN p256_point p256_add_lanes_var(p256_point sum, u32 lane, u32 lanes) {
  KERNEL_NO_UNROLL
  for (u32 distance = lanes / 2; distance > 0; distance /= 2) {
    const p256_point other = {u256_from_lane(sum.x, lane + distance, lanes),
                              u256_from_lane(sum.y, lane + distance, lanes),
                              u256_from_lane(sum.z, lane + distance, lanes)};
    if (lane < distance) sum = p256_add_var(sum, other);
  }
  return sum;
}
