// Follows additions with the private key as an unknown, and solves for the keys that make them exceptional.
#pragma once

#include <string>
#include <vector>

#include "test/core/p256/signing.h"

namespace convoy::test {

// The point (fixed + per_secret * secret) * G.
struct Multiple {
  Number fixed;
  Number per_secret;

  Multiple operator+(const Multiple& other) const { return {fixed + other.fixed, per_secret + other.per_secret}; }
};

struct Addition {
  std::string name;
  Multiple left;
  Multiple right;
};

// The scalar's odd signed digits of these widths, from the lowest up, each times its place value.
inline std::vector<Number> odd_digits(const Number& scalar, const std::vector<int>& widths) {
  const Number sign = scalar.is_odd() ? 1 : -1;
  const Number signs = ((scalar.is_odd() ? scalar : curve_order() - scalar) + Number::power_of_two(256) - 1) / 2;
  std::vector<Number> digits;
  Number place = 1;
  for (const int width : widths) {
    const Number range = Number::power_of_two(width);
    digits.push_back(sign * (signs / place % range * 2 + 1 - range) * place);
    place = place * range;
  }
  return digits;
}

// Two signatures with these scalars: under one key the addition meets equal points, and under the other opposite ones.
// The addition must involve both the key and the generator.
inline P256Cases collisions_at(const Addition& addition, const Number& u1, const Number& u2) {
  const auto& [name, left, right] = addition;
  P256Cases cases;
  for (const int sign : {1, -1}) {
    const Number slope = left.per_secret - right.per_secret * sign;
    const Number secret = (right.fixed * sign - left.fixed) * slope.inverse(curve_order());
    cases.push_back(
        case_for((sign == 1 ? "equal points at " : "opposite points at ") + name, u1, u2, generator_times(secret)));
  }
  return cases;
}

// Added from the top down, a key's own digits collide only at the last: if that is -d, then for the scalar n - 2d,
// whatever the key. For some widths of that digit there is no such d.
inline P256Cases last_digit_collisions(int width, const Number& u1, const CurvePoint& key) {
  const Number range = Number::power_of_two(width);
  const Number d = curve_order() % (range * 2) - range;
  if (d <= 0) return {};
  return {case_for("equal points at the key's last digit", u1, curve_order() - d * 2, key),
          case_for("equal points at the key's last digit, negated", u1, d * 2, key)};
}

}  // namespace convoy::test
