// The host's numbers against BIGNUM, on operands whose words are mostly at the ends of their range.
#include "core/base/number.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "core/base/owned.h"

namespace convoy::number {
namespace {

constexpr std::size_t kWords = 5;
constexpr int kCases = 2000;
using Short = Number<kWords>;

Owned<BIGNUM> big(Words value) {
  return Owned<BIGNUM>(BN_lebin2bn(bytes_of(value).data(), static_cast<int>(value.size_bytes()), nullptr));
}

class Numbers : public testing::Test {
 protected:
  Short draw() {
    Short value;
    for (Word& word : value) word = std::array{Word{0}, Word{1}, ~Word{0}, ~Word{1}, random_()}[random_() % 5];
    return value;
  }

  Short draw_odd() {
    Short value = draw();
    value[0] |= 1;
    return value;
  }

  Short draw_below(const Short& modulus) {
    Short quotient, value;
    divide(quotient, value, draw(), modulus);
    return value;
  }

  // Whether the value is what BIGNUM has left in `expected`.
  bool is_expected(Words value) const { return BN_cmp(big(value).get(), expected.get()) == 0; }

  const Owned<BIGNUM> expected{BN_new()};
  const Owned<BN_CTX> context{BN_CTX_new()};

 private:
  std::mt19937_64 random_{1};
};

TEST_F(Numbers, AddSubtractCompareAndSelect) {
  for (int i = 0; i < kCases; ++i) {
    const Short a = draw(), b = i % 10 == 0 ? a : draw();
    Number<kWords + 1> sum;
    const MutableWords low(sum.data(), kWords);
    sum.back() = add(low, a, b);
    BN_add(expected.get(), big(a).get(), big(b).get());
    ASSERT_TRUE(is_expected(sum));
    ASSERT_EQ(subtract(low, low, b), sum.back());
    ASSERT_EQ(resized<kWords>(sum), a);

    const int order = BN_cmp(big(a).get(), big(b).get());
    ASSERT_EQ(is_below(a, b), order < 0);
    ASSERT_EQ(equal(a, b), order == 0);
    subtract(low, a, b);
    ASSERT_EQ(is_zero(low), order == 0);
    select(low, mask_of(i % 2), a, b);
    ASSERT_EQ(resized<kWords>(sum), i % 2 ? a : b);
  }
}

TEST_F(Numbers, MultiplyAndDivide) {
  for (int i = 0; i < kCases; ++i) {
    const Short a = draw(), b = draw(), divisor = draw_odd();
    Number<2 * kWords> product, quotient;
    multiply(product, a, b);
    BN_mul(expected.get(), big(a).get(), big(b).get(), context.get());
    ASSERT_TRUE(is_expected(product));

    Short remainder;
    divide(quotient, remainder, product, divisor);
    BN_div(expected.get(), nullptr, big(product).get(), big(divisor).get(), context.get());
    ASSERT_TRUE(is_expected(quotient));
    BN_mod(expected.get(), big(product).get(), big(divisor).get(), context.get());
    ASSERT_TRUE(is_expected(remainder));

    multiply(product, a, divisor);
    divide_exactly(remainder, product, divisor);
    ASSERT_EQ(remainder, a);
  }
}

TEST_F(Numbers, ResiduesStayBelowTheModulus) {
  for (int i = 0; i < kCases; ++i) {
    const Short modulus = draw_odd(), a = draw_below(modulus), b = draw_below(modulus), any = draw();
    Short out;
    add_mod(out, a, b, modulus);
    BN_mod_add(expected.get(), big(a).get(), big(b).get(), big(modulus).get(), context.get());
    ASSERT_TRUE(is_expected(out));
    subtract_mod(out, out, b, modulus);
    ASSERT_EQ(out, a);

    out = Montgomery(modulus).multiply(a, any);
    ASSERT_TRUE(is_below(out, modulus));
    Number<2 * kWords> times_r{};
    std::ranges::copy(out, times_r.begin() + kWords);
    Short quotient;  // It fits, since `out` is below the modulus.
    divide(quotient, out, times_r, modulus);
    BN_mod_mul(expected.get(), big(a).get(), big(any).get(), big(modulus).get(), context.get());
    ASSERT_TRUE(is_expected(out));
  }
}

TEST_F(Numbers, BigEndianBytesOfEveryLengthComeBack) {
  std::vector<std::uint8_t> bytes;
  while (bytes.size() < sizeof(Short)) {
    bytes.push_back(static_cast<std::uint8_t>(0xff - 3 * bytes.size()));
    std::array<std::uint32_t, 2 * kWords> limbs;
    from_big_endian(limbs, bytes);
    BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), expected.get());
    ASSERT_TRUE(is_expected(resized<kWords + 1>(limbs)));
    std::vector<std::uint8_t> again(bytes.size());
    to_big_endian(again, limbs);
    ASSERT_EQ(again, bytes);
  }
}

}  // namespace
}  // namespace convoy::number
