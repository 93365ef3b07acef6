/* Montgomery multiplication on the FP64 units, for cards that have them at full rate. Two fused multiply-adds give the
 * exact product of two 52-bit digits, which is 2.6 times the work of an IMAD.WIDE. The lanes of a modulus are those of
 * warp.h, and each holds D = RSA_OWN_DIGITS digits. Constant time.
 *
 * Digits are signed, from -2^51 to 2^51, and so are numbers. R is 2^(52 D) to the power of the lanes, which exceeds the
 * integer form's R by at least 8 bits. So a number whose magnitude is below twice the integer form's R stays so through
 * any multiplication, and nothing is ever compared or subtracted. */
#pragma once

#include "gpu/kernels/rsa/warp.h"

#define RSA_DIGIT_BITS 52
#define RSA_OWN_DIGITS (32 * RSA_OWN_LIMBS / RSA_DIGIT_BITS + 1)
#define RSA_DIGIT_MASK ((1LL << RSA_DIGIT_BITS) - 1)
#define RSA_HALF_DIGIT (1LL << (RSA_DIGIT_BITS - 1))

/* From 2^52 to 2^53 inclusive, a double's bits go up by one when its value does. From 2^104 to 2^105, they go up by one
 * for each 2^52. So adding an origin to a number puts an integer in its bits. */
#define RSA_LOW_ORIGIN 0x1p52
#define RSA_LOW_ORIGIN_BITS 0x4330000000000000LL
#define RSA_HIGH_ORIGIN 0x1.8p104
#define RSA_HIGH_ORIGIN_BITS 0x4678000000000000LL

typedef struct {
  double digit[RSA_OWN_DIGITS];
} rsa_fp64_number;

typedef struct {
  rsa_fp64_number value;
  u64 inverse; /* 1 / value mod 2^64, right in the first lane alone. */
  u32 first_lane;
  u32 lanes;
  u32 lane_above; /* These two wrap around within the number. */
  u32 lane_below;
} rsa_fp64_modulus;

/* A lane's share of a sum, modulo 2^64. A column spends D rows in a lane and changes by about 2^53 at most in each, so
 * its true magnitude stays below 2^57. Between rows, it is held less RSA_LOW_ORIGIN_BITS. */
typedef struct {
  u64 column[RSA_OWN_DIGITS + 1];
} rsa_fp64_sum;

/* high * 2^52 + low, with low from 0 to 2^52 - 1. Each is held plus its origin's bits. A row adds as many products as
 * it subtracts, so those cancel. */
typedef struct {
  u64 low, high;
} rsa_fp64_product;

KERNEL_FN u64 rsa_bits_of(double value) { return (u64)__double_as_longlong(value); }

KERNEL_FN u64 rsa_bits_from_lane(u64 bits, u32 lane) { return __shfl_sync(RSA_WARP, bits, (int)lane); }

KERNEL_FN double rsa_digit_from_lane(double digit, u32 lane) { return __shfl_sync(RSA_WARP, digit, (int)lane); }

/* (bits mod 2^52) + carry - offset, for a carry of 0 or 1. */
KERNEL_FN double rsa_digit_of(u64 bits, u32 carry, double offset) {
  u64 raised; /* The compiler would take two instructions to mask the upper word and set its exponent. */
  asm("{ .reg .b32 low, high; mov.b64 {low, high}, %1; lop3.b32 high, high, 0xFFFFF, 0x43300000, 0xEA;"
      "  mov.b64 %0, {low, high}; }"
      : "=l"(raised)
      : "l"(bits));
  return __dsub_rn(__longlong_as_double((s64)(raised + carry)), RSA_LOW_ORIGIN + offset);
}

/* For integers whose product is from -2^103 to 2^103. Only the first step rounds, and the second finds what it lost. */
KERNEL_FN rsa_fp64_product rsa_multiply_digits(double a, double b) {
  const double high = __fma_rz(a, b, RSA_HIGH_ORIGIN);
  const double low = __fma_rn(a, b, __dsub_rn(RSA_HIGH_ORIGIN + RSA_LOW_ORIGIN, high));
  return {rsa_bits_of(low), rsa_bits_of(high)};
}

/* Adds factor * a. In a square, row j skips the digits below j and doubles those above it, as in warp_multiply.h. */
KERNEL_FN void rsa_fp64_add_row(rsa_fp64_sum* sum, const rsa_fp64_number* a, double factor, int j, bool is_square) {
  const double doubled = __dadd_rn(factor, factor);
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) {
    rsa_fp64_product product = {RSA_LOW_ORIGIN_BITS, RSA_HIGH_ORIGIN_BITS};
    if (!is_square || k >= j) product = rsa_multiply_digits(a->digit[k], is_square && k > j ? doubled : factor);
    sum->column[k] += product.low;
    sum->column[k + 1] += product.high;
  }
}

/* a * b mod 2^64. The compiler would take four instructions. */
KERNEL_FN u64 rsa_low_product(u64 a, u64 b) {
  u64 out;
  asm("{ .reg .b32 a0, a1, b0, b1, low, high; mov.b64 {a0, a1}, %1; mov.b64 {b0, b1}, %2; mul.wide.u32 %0, a0, b0;"
      "  mov.b64 {low, high}, %0; mad.lo.u32 high, a0, b1, high; mad.lo.u32 high, a1, b0, high;"
      "  mov.b64 %0, {low, high}; }"
      : "=l"(out)
      : "l"(a), "l"(b));
  return out;
}

/* Subtracts the multiple of the modulus that clears the lowest digit, and moves the sum down. Each lane keeps the carry
 * out of its lowest column and passes the rest on, so the last lane gets the digit just cleared. */
KERNEL_FN void rsa_fp64_reduce_row(rsa_fp64_sum* sum, const rsa_fp64_modulus* m) {
  const double quotient =
      rsa_digit_of(rsa_bits_from_lane(rsa_low_product(sum->column[0], m->inverse), m->first_lane), 0, 0);
  sum->column[1] += (s64)sum->column[0] >> RSA_DIGIT_BITS;
  sum->column[0] &= RSA_DIGIT_MASK;
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) {
    const rsa_fp64_product product = rsa_multiply_digits(m->value.digit[k], quotient);
    sum->column[k] -= product.low;
    sum->column[k + 1] -= product.high;
  }
  sum->column[RSA_OWN_DIGITS] += rsa_bits_from_lane(sum->column[0], m->lane_above);
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) sum->column[k] = sum->column[k + 1];
  sum->column[RSA_OWN_DIGITS] = 0;
}

/* Turns true columns into digits. Each lane first passes on nearly all of its last column's carry, but holds back
 * enough that the carries from below leave 0 or 1 more to pass. The next lane's first digit has room for that, so no
 * carry goes further. The last lane's carries wrap around to the first, where they cancel because the number is far
 * below R. */
KERNEL_FN void rsa_fp64_carry(const rsa_fp64_modulus* m, rsa_fp64_number* out, const s64* columns) {
  const s64 held_back = 1 << 8; /* More than any carry. */
  const s32 early = (s32)((columns[RSA_OWN_DIGITS - 1] + RSA_HALF_DIGIT - held_back) >> RSA_DIGIT_BITS);
  s64 carry = (s32)rsa_from_lane((u32)early, m->lane_below);
  s64 raised[RSA_OWN_DIGITS];
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) {
    raised[k] = columns[k] + RSA_HALF_DIGIT + carry;
    carry = raised[k] >> RSA_DIGIT_BITS;
  }
  const u32 late = rsa_from_lane((u32)carry - (u32)early, m->lane_below);
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) out->digit[k] = rsa_digit_of(raised[k], k == 0 ? late : 0, RSA_HALF_DIGIT);
}

/* out = (a * b - q * m) / R, for some q from 0 to R - 1. out may be a or b. Each factor is fetched a row early. */
KERNEL_FN void rsa_fp64_montgomery(const rsa_fp64_modulus* m, rsa_fp64_number* out, const rsa_fp64_number* a,
                                   const rsa_fp64_number* b, bool is_square) {
  rsa_fp64_sum sum = {};
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) sum.column[k] -= RSA_LOW_ORIGIN_BITS;
  u32 source = m->first_lane;
  double factor = rsa_digit_from_lane(b->digit[0], source);
  u32 lanes_left = m->lanes;
  KERNEL_NO_UNROLL_DO
  do {
    KERNEL_UNROLL
    for (int row = 0; row < RSA_OWN_DIGITS; ++row) {
      if (row + 1 == RSA_OWN_DIGITS) ++source;
      const double next_factor = rsa_digit_from_lane(b->digit[(row + 1) % RSA_OWN_DIGITS], source);
      rsa_fp64_add_row(&sum, a, factor, row, is_square);
      rsa_fp64_reduce_row(&sum, m);
      factor = next_factor;
    }
  } while (--lanes_left);

  s64 columns[RSA_OWN_DIGITS];
  KERNEL_UNROLL
  for (int k = 0; k < RSA_OWN_DIGITS; ++k) columns[k] = (s64)(sum.column[k] + RSA_LOW_ORIGIN_BITS);
  rsa_fp64_carry(m, out, columns);
}

KERNEL_FN void rsa_fp64_multiply(const rsa_fp64_modulus* m, rsa_fp64_number* out, const rsa_fp64_number* a,
                                 const rsa_fp64_number* b) {
  rsa_fp64_montgomery(m, out, a, b, false);
}

KERNEL_FN void rsa_fp64_square(const rsa_fp64_modulus* m, rsa_fp64_number* out, const rsa_fp64_number* a) {
  rsa_fp64_montgomery(m, out, a, a, true);
}
