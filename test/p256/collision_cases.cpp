// Follows a kernel's additions with the private key as an unknown, and solves for the keys that make them exceptional.
#include <algorithm>
#include <string>
#include <vector>

#include "test/p256/cases.h"
#include "test/p256/signing.h"

namespace convoy::test {
namespace {

// The point (fixed + per_secret * secret) * G.
struct Term {
  Number fixed;
  Number per_secret;

  Term operator+(const Term& other) const { return {fixed + other.fixed, per_secret + other.per_secret}; }
};

struct Addition {
  std::string name;
  Term left;
  Term right;
};

// The scalar's odd signed digits from the top down, each times its place value.
std::vector<Number> digits_of(const Number& scalar, int window) {
  const Number sign = scalar.is_odd() ? 1 : -1;
  const Number signs = ((scalar.is_odd() ? scalar : curve_order() - scalar) + Number::power_of_two(256) - 1) / 2;
  std::vector<Number> digits;
  for (int above = 256; above > 0; above -= window) {
    const int below = std::max(above - window, 0);
    const Number range = Number::power_of_two(above - below);
    const Number bits = signs / Number::power_of_two(below) % range;
    digits.push_back(sign * (bits * 2 + 1 - range) * Number::power_of_two(below));
  }
  return digits;
}

std::vector<Number> share_of(const std::vector<Number>& digits, int lane, int lanes) {
  const int count = static_cast<int>(digits.size());
  const int share = (count + lanes - 1) / lanes;
  return {digits.begin() + std::min(lane * share, count), digits.begin() + std::min((lane + 1) * share, count)};
}

// The first, a middle and the last addition of a generator's digit in one lane, and one at each level of the tree.
std::vector<Addition> additions_of(const Number& u1, const Number& u2, P256Schedule schedule) {
  std::vector<Addition> additions;
  std::vector<Term> sums(schedule.lanes);
  for (int lane = 0; lane < schedule.lanes; ++lane) {
    Term& sum = sums[lane];
    for (const Number& digit : share_of(digits_of(u2, schedule.key_window), lane, schedule.lanes)) {
      sum = sum + Term{0, digit};
    }
    const std::vector<Number> digits = share_of(digits_of(u1, schedule.generator_window), lane, schedule.lanes);
    for (std::size_t i = 0; i < digits.size(); ++i) {
      // When the last addition of a lane cancels, the tree gets the point at infinity: once from each side.
      const bool last = i + 1 == digits.size();
      if (lane == 0 ? i == 0 || i == digits.size() / 2 || last : lane == schedule.lanes / 2 && last) {
        additions.push_back({"digit " + std::to_string(i) + " of lane " + std::to_string(lane), sum, {digits[i], 0}});
      }
      sum = sum + Term{digits[i], 0};
    }
  }
  for (int distance = schedule.lanes / 2; distance > 0; distance /= 2) {
    additions.push_back({"lanes " + std::to_string(distance) + " apart", sums[distance - 1], sums[2 * distance - 1]});
    for (int lane = 0; lane < distance; ++lane) sums[lane] = sums[lane] + sums[lane + distance];
  }
  return additions;
}

}  // namespace

P256Cases p256_collision_cases(P256Schedule schedule) {
  Random random(schedule.lanes);
  const Number u1 = random_scalar(random);
  const Number u2 = random_scalar(random);
  P256Cases cases;
  for (const auto& [name, left, right] : additions_of(u1, u2, schedule)) {
    for (const int sign : {1, -1}) {
      const Number slope = left.per_secret - right.per_secret * sign;
      const Number secret = (right.fixed * sign - left.fixed) * slope.inverse(curve_order());
      const std::string kind = sign == 1 ? "equal points at " : "opposite points at ";
      cases.push_back(case_for(kind + name + " of " + std::to_string(schedule.lanes), u1, u2, generator_times(secret)));
    }
  }

  // The key's own digits collide only at the last: if that is -d, then for the scalar n - 2d, whatever the key.
  const Number range = Number::power_of_two((256 - 1) % schedule.key_window + 1);
  const Number d = curve_order() % (range * 2) - range;
  if (d > 0) {
    const CurvePoint key = generator_times(random_scalar(random));
    cases.push_back(case_for("equal points at the key's last digit", u1, curve_order() - d * 2, key));
    cases.push_back(case_for("equal points at the key's last digit, negated", u1, d * 2, key));
  }
  return cases;
}

}  // namespace convoy::test
