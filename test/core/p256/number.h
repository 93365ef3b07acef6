// Whole numbers and P-256 points with operators, over OpenSSL's BIGNUM: the reference for the kernels' arithmetic.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "core/base/owned.h"
#include "core/p256/workload.h"
#include "test/support/data.h"

namespace convoy::test {

class Number {
 public:
  Number(std::int64_t value = 0);
  explicit Number(Bytes big_endian);
  static Number from_hex(const char* hex);
  static Number power_of_two(int exponent);
  static Number random_below(Random& random, const Number& limit);

  p256::P256Number bytes() const;
  std::string hex() const;
  bool is_odd() const { return BN_is_odd(get()); }
  Number inverse(const Number& modulus) const;
  Number power(const Number& exponent, const Number& modulus) const;
  BIGNUM* get() const { return value_.get(); }

  friend Number operator+(const Number& a, const Number& b);
  friend Number operator-(const Number& a, const Number& b);
  friend Number operator*(const Number& a, const Number& b);
  friend Number operator/(const Number& a, const Number& b);
  friend Number operator%(const Number& a, const Number& modulus);  // Never negative.
  friend bool operator==(const Number& a, const Number& b) { return BN_cmp(a.get(), b.get()) == 0; }
  friend std::strong_ordering operator<=>(const Number& a, const Number& b) { return BN_cmp(a.get(), b.get()) <=> 0; }

 private:
  std::shared_ptr<BIGNUM> value_{BN_new(), BN_free};
};

const Number& curve_prime();
const Number& curve_order();

struct CurvePoint {
  Number x;
  Number y;
};

// a * G + b * point, or nothing for the point at infinity.
std::optional<CurvePoint> curve_sum(const Number& a, const Number& b, const CurvePoint& point);
CurvePoint generator_times(const Number& scalar);
std::optional<CurvePoint> curve_point_at(const Number& x, bool odd_y);

}  // namespace convoy::test
