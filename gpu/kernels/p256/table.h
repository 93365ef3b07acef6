/* Tables of a point's odd multiples, and multiplication by means of them.
 *
 * A scalar's digits are `window` bits wide from the top down, and the last takes what is left. A full table has a row
 * for each digit, holding the point times that digit's place value times 1, 3, 5..., so it needs no doublings. A new
 * key gets the last row only, and the sum is doubled between digits.
 *
 * Each entry's x is stored with its table's seal, a nonce, mixed in. So an entry that is stale, or belongs to another
 * key, unseals to a point off the curve, as does one that is zeroed or has a flipped bit. Such a point takes every sum
 * that it joins off the curve, and one check at the end covers all that was read. */
#pragma once

#include "gpu/kernels/p256/point.h"
#include "gpu/kernels/p256/scalar.h"
#include "gpu/kernels/p256/wire.h"

typedef struct {
  KERNEL_GLOBAL const p256_affine* entries;
  u32 window;
  u32 seal;
  bool full;
} p256_table;

/* The rows from `first` up to `end`. */
typedef struct {
  u32 first, end;
} p256_row_range;

/* The rows that fall to one of `lanes` threads. The last threads may get none. */
KERNEL_FN p256_row_range p256_share_of_rows(u32 window, u32 lane, u32 lanes) {
  const u32 rows = p256_rows(window);
  const u32 share = (rows + lanes - 1) / lanes;
  const p256_row_range range = {lane * share, (lane + 1) * share < rows ? (lane + 1) * share : rows};
  return range;
}

/* The bits of a scalar that lie below its first `rows` digits. */
KERNEL_FN u32 p256_bits_below(u32 window, u32 rows) { return rows * window < 256 ? 256 - rows * window : 0; }

/* Seals an entry, or unseals it. */
KERNEL_FN p256_affine p256_seal(p256_affine entry, u32 seal, u32 index) {
  entry.x.limb[0] ^= seal + index;
  return entry;
}

/* Stores start + i * step for each i below `count`, sealed with `seal + i`, and uses as many `ratios` for its work. All
 * these points must be finite, and none equal or opposite to `step`.
 *
 * The running point and the step are kept at the same z (Meloni's addition, 6 multiplications). Each addition
 * multiplies z by a known ratio, so one inversion at the end gives every 1 / z on the way back. */
KERNEL_FN void p256_fill_row_var(KERNEL_GLOBAL p256_affine* entries, KERNEL_GLOBAL p256_field* ratios, u32 count,
                                 u32 seal, p256_point start, p256_point step) {
  p256_affine point = p256_align(&step, start);
  KERNEL_NO_UNROLL
  for (u32 i = 1; i < count; ++i) {
    const p256_field run = p256_field_sub(point.x, step.x);
    const p256_field rise = p256_field_sub(point.y, step.y);
    entries[i - 1] = point;
    ratios[i] = run;
    const p256_field run2 = p256_field_square(run);
    const p256_field rescaled_x = p256_field_mul(point.x, run2);
    step.x = p256_field_mul(step.x, run2);
    step.y = p256_field_mul(step.y, p256_field_sub(rescaled_x, step.x));
    step.z = p256_field_mul(step.z, run);
    point.x = p256_field_sub(p256_field_sub(p256_field_square(rise), step.x), rescaled_x);
    point.y = p256_field_sub(p256_field_mul(rise, p256_field_sub(step.x, point.x)), step.y);
  }
  p256_field z_inverse = p256_field_invert_var(step.z);
  KERNEL_NO_UNROLL
  for (u32 i = count - 1;; --i) {
    entries[i] = p256_seal(p256_rescale(point.x, point.y, z_inverse), seal, i);
    if (i == 0) return;
    point = entries[i - 1];
    z_inverse = p256_field_mul(z_inverse, ratios[i]);
  }
}

/* sum + the table's point times the part of the scalar that lies in these rows. With one row only, `sum` must be the
 * point at infinity, and the table's point must already be multiplied by the place value of the range's last digit. */
KERNEL_FN p256_point p256_add_multiple_var(p256_point sum, u256 scalar, p256_table table, p256_row_range rows) {
  p256_digits digits = p256_digits_of(scalar);
  KERNEL_NO_UNROLL
  for (u32 row = 0; row < rows.first; ++row) p256_digits_take(&digits, table.window);
  KERNEL_NO_UNROLL
  for (u32 row = rows.first; row < rows.end; ++row) {
    const u32 width = p256_bits_below(table.window, row) - p256_bits_below(table.window, row + 1);
    const p256_digit digit = p256_digits_take(&digits, width);
    if (!table.full && row > rows.first) sum = p256_double_times(sum, width);
    const u32 index = (table.full ? row * p256_row_size(table.window) : 0) + digit.index;
    p256_affine entry = p256_seal(table.entries[index], table.seal, index);
    entry.y = u256_select(digit.negative, p256_field_negate(entry.y), entry.y);
    sum = p256_add_affine_var(sum, entry);
  }
  return sum;
}

/* Builds run number `run` of a key's full table. Each run is p256_run_size entries, and needs as many `ratios`. */
KERNEL_FN void p256_build_run_var(KERNEL_GLOBAL p256_affine* table, KERNEL_GLOBAL p256_field* ratios, u32 window,
                                  u32 seal, p256_affine key, u32 run) {
  const u32 first = run * p256_run_size(window);
  const u32 row = first / p256_row_size(window);
  p256_point start = p256_double_times(p256_point_of(key), p256_bits_below(window, row + 1));
  const p256_point step = p256_double_times(start, 1);
  p256_point stride = step;
  KERNEL_NO_UNROLL
  for (u32 skipped = first % p256_row_size(window); skipped != 0; skipped >>= 1) {
    if (skipped & 1) start = p256_add_var(start, stride);
    stride = p256_double_times(stride, 1);
  }
  p256_fill_row_var(table + first, ratios, p256_run_size(window), seal + first, start, step);
}
