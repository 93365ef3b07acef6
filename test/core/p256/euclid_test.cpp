// Checks division and short fractions against BIGNUM.
#include <gtest/gtest.h>

#include "core/p256/cpu/euclid.h"
#include "test/core/p256/signing.h"

namespace convoy::test {
namespace {

std::vector<Number> random_and_extreme_values(Random& random, const Number& prime) {
  std::vector<Number> values;
  for (int bit = 0; bit < 256; ++bit) {
    const Number power = Number::power_of_two(bit);
    values.insert(values.end(), {power, power + 1, prime - power, prime / (power + 1), power.inverse(prime),
                                 prime - power - 1, prime / (power + 2) * 2});
    values.insert(values.end(), {Number::random_below(random, power) + 1, Number::random_below(random, prime)});
  }
  return values;
}

TEST(P256Division, IsRightForRandomAndExtremeValues) {
  Random random(3);
  for (const auto& [modulus, prime] : {std::pair{&p256::kModP, curve_prime()}, {&p256::kModN, curve_order()}}) {
    const std::vector<Number> values = random_and_extreme_values(random, prime);
    for (const Number& value : values) {
      for (const Number& numerator : {values[random() % values.size()], value, prime - value, Number(0)}) {
        const p256::U256 expected = words_of(numerator * value.inverse(prime) % prime);
        EXPECT_EQ(p256::divide(words_of(numerator), words_of(value), *modulus), expected) << value.hex();
        p256::Division one = {words_of(numerator), words_of(value), *modulus}, other = one,
                       idle = {{6}, {3}, p256::kModN};
        p256::divide_both(one, idle);
        p256::divide_both(idle, other);
        EXPECT_TRUE(one.value == expected && other.value == expected && idle.value == p256::U256{3}) << value.hex();
        EXPECT_EQ(p256::divide_var(words_of(numerator), words_of(value), *modulus), expected) << value.hex();
      }
    }
    EXPECT_EQ(p256::divide({5}, {}, *modulus), p256::U256{});
  }
}

Number short_denominator(const Number& scalar) {
  p256::P256Number bytes;
  number::to_big_endian(bytes, p256::short_denominator_var(words_of(scalar)));
  return Number(bytes);
}

TEST(P256ShortFraction, HasAnOddDenominatorBelowTheOrderForAnyScalar) {
  Random random(4);
  std::vector<Number> scalars = random_and_extreme_values(random, curve_order());
  scalars.emplace_back(0);
  for (const Number& scalar : scalars) {
    const Number v = short_denominator(scalar);
    EXPECT_TRUE(v.is_odd() && v < Number::power_of_two(188)) << scalar.hex();
  }
}

TEST(P256ShortFraction, HalvesARandomScalar) {
  Random random(5);
  constexpr int kScalars = 2000;
  int bits = 0;
  for (int i = 0; i < kScalars; ++i) {
    const Number scalar = random_scalar(random), v = short_denominator(scalar), u = v * scalar % curve_order();
    bits += BN_num_bits(std::max(v, u.is_odd() ? u : curve_order() - u).get());
  }
  EXPECT_LT(bits, 131 * kScalars);
}

}  // namespace
}  // namespace convoy::test
