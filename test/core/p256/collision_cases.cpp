// The collisions of the GPU's kernels, whose order of additions this follows.
#include <algorithm>
#include <string>
#include <vector>

#include "test/core/p256/collisions.h"

namespace convoy::test {
namespace {

// From the top down. The lowest is the narrowest.
std::vector<Number> digits_of(const Number& scalar, int window) {
  std::vector<int> widths((256 + window - 1) / window, window);
  widths[0] = (256 - 1) % window + 1;
  std::vector<Number> digits = odd_digits(scalar, widths);
  std::ranges::reverse(digits);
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
  std::vector<Multiple> sums(schedule.lanes);
  for (int lane = 0; lane < schedule.lanes; ++lane) {
    Multiple& sum = sums[lane];
    for (const Number& digit : share_of(digits_of(u2, schedule.key_window), lane, schedule.lanes)) {
      sum = sum + Multiple{0, digit};
    }
    const std::vector<Number> digits = share_of(digits_of(u1, schedule.generator_window), lane, schedule.lanes);
    for (std::size_t i = 0; i < digits.size(); ++i) {
      // When the last addition of a lane cancels, the tree gets the point at infinity: once from each side.
      const bool last = i + 1 == digits.size();
      if (lane == 0 ? i == 0 || i == digits.size() / 2 || last : lane == schedule.lanes / 2 && last) {
        additions.push_back({"digit " + std::to_string(i) + " of lane " + std::to_string(lane), sum, {digits[i], 0}});
      }
      sum = sum + Multiple{digits[i], 0};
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
  P256Cases cases =
      last_digit_collisions((256 - 1) % schedule.key_window + 1, u1, generator_times(random_scalar(random)));
  for (Addition& addition : additions_of(u1, u2, schedule)) {
    addition.name += " of " + std::to_string(schedule.lanes);
    std::ranges::copy(collisions_at(addition, u1, u2), std::back_inserter(cases));
  }
  return cases;
}

}  // namespace convoy::test
