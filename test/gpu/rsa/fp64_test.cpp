// The bounds that gpu/kernels/rsa/warp_fp64.h states, on digits at the ends of their range. Blinding keeps a whole
// private operation from ever reaching those.
#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "test/core/p256/number.h"
#include "test/gpu/rsa/rig.h"

namespace convoy::gpu {
std::span<const Module> rsa_probe_modules();
}

namespace convoy::test {
namespace {

constexpr std::int64_t kHalf = std::int64_t{1} << 51;
constexpr std::size_t kThreads = 1024;

// These match fp64_probe.cu.
template <std::size_t kLimbs>
struct Share {
  using Limbs = std::array<std::uint32_t, kLimbs>;
  using Digits = std::array<double, 32 * kLimbs / 52 + 1>;

  struct Operands {
    Limbs modulus;
    Digits a, b;
  };

  struct Results {
    Digits modulus, product, square;
    Limbs a_over_r;
  };
};

// Least significant first.
using Digits = std::vector<std::int64_t>;

Number value_of(const Digits& digits, int bits = 52) {
  const Number base = Number::power_of_two(bits);
  Number value;
  for (std::size_t i = digits.size(); i-- > 0;) value = value * base + digits[i];
  return value;
}

// Each digit is at least `least`, and less than 2^bits more.
Digits digits_of(Number value, std::size_t count, int bits = 52, std::int64_t least = -kHalf) {
  const Number base = Number::power_of_two(bits);
  Digits digits(count);
  for (std::int64_t& digit : digits) {
    digit = static_cast<std::int64_t>(BN_get_word(((value - least) % base).get())) + least;
    value = (value - digit) / base;
  }
  return digits;
}

// The probe's operands for one modulus, and what its results must be.
class Case {
 public:
  Case(Random& random, std::size_t limbs, std::size_t digits)
      : bits_(32 * static_cast<int>(limbs)), r_(Number::power_of_two(52 * static_cast<int>(digits))) {
    const Number range = Number::power_of_two(bits_);
    const Number shapes[] = {range - 1, value_of(extreme_digits(random, digits, bits_)) % range,
                             value_of(extreme_digits(random, digits, 256)) % range,
                             Number::random_below(random, range)};
    m_ = shapes[random() % std::size(shapes)] / 2 * 2 + 1;
    a = extreme_digits(random, digits, bits_ + 1);
    b = extreme_digits(random, digits, bits_ + 1);
    // Under a full modulus, these make the product come out extreme if it is negative, or a / R if it is positive.
    if (random() % 2 == 0) {
      m_ = m_ % (range / 2) + range / 2;
      a = extreme_digits(random, digits, bits_ - 1);
      b = digits_of(r_ % m_, digits);
      if (value_of(a) > 0) a = digits_of(value_of(a) * r_ % m_, digits);
    }
    modulus = digits_of(m_, limbs, 32, 0);
  }

  void expect_results(const Digits& converted, const Digits& product, const Digits& square,
                      const Digits& a_over_r) const {
    EXPECT_TRUE(value_of(converted) == m_);
    expect_quotient(value_of(product), value_of(a) * value_of(b));
    expect_quotient(value_of(square), value_of(a) * value_of(a));
    expect_quotient(value_of(a_over_r, 32), value_of(a));
    EXPECT_TRUE(value_of(a_over_r, 32) <= m_);
  }

  Digits modulus, a, b;

 private:
  // Runs of such digits, for a number of either sign whose magnitude is below 2^bits.
  static Digits extreme_digits(Random& random, std::size_t count, int bits) {
    constexpr std::int64_t kEnds[] = {-kHalf, -kHalf, 1 - kHalf, -1, 0, 0, 1, kHalf - 1, kHalf - 1, kHalf, kHalf};
    const std::size_t usual_run = std::size_t{1} << random() % 8;
    const std::size_t top = std::min<std::size_t>((bits - 1) / 52, count - 1);
    Digits digits(count);
    for (std::size_t i = 0; i < top; ++i) {
      digits[i] = i > 0 && random() % usual_run ? digits[i - 1] : kEnds[random() % std::size(kEnds)];
    }
    const std::int64_t most = std::min(kHalf, (std::int64_t{1} << (bits - 52 * top)) - 1);
    digits[top] = most * (static_cast<std::int64_t>(random() % 3) - 1);
    return digits;
  }

  void expect_quotient(const Number& quotient, const Number& dividend) const {
    const Number limit = Number::power_of_two(bits_ + 1);
    EXPECT_TRUE((quotient * r_ - dividend) % m_ == 0);
    EXPECT_TRUE(quotient < limit && 0 - quotient < limit);
  }

  int bits_;
  Number r_;
  Number m_;
};

template <class Whole, class Part>
void scatter(std::span<Whole> lanes, Part Whole::*part, const Digits& digits) {
  auto next = digits.begin();
  for (Whole& lane : lanes) {
    for (auto& digit : lane.*part) digit = static_cast<typename Part::value_type>(*next++);
  }
}

// Also checks that each digit is a whole number within its range.
template <class Whole, class Part>
Digits gather(std::span<Whole> lanes, Part Whole::*part) {
  Digits digits;
  for (const Whole& lane : lanes) {
    for (const double digit : lane.*part) {
      EXPECT_TRUE(std::abs(digit) <= kHalf && digit == std::trunc(digit)) << digit;
      digits.push_back(std::llround(digit));
    }
  }
  return digits;
}

template <std::size_t kLimbs>
void check(std::uint32_t lanes) {
  using Operands = typename Share<kLimbs>::Operands;
  using Results = typename Share<kLimbs>::Results;
  SCOPED_TRACE(std::to_string(lanes) + " lanes");
  Random random(lanes);
  gpu::Channel channel(Rig::runner());
  const auto operands = channel.input().reserve<Operands>(kThreads);
  const auto results = channel.output().reserve<Results>(kThreads);
  std::vector<Case> cases;
  for (std::size_t first = 0; first < kThreads; first += lanes) {
    const Case& one = cases.emplace_back(random, lanes * kLimbs, lanes * operands[0].a.size());
    scatter(operands.subspan(first, lanes), &Operands::modulus, one.modulus);
    scatter(operands.subspan(first, lanes), &Operands::a, one.a);
    scatter(operands.subspan(first, lanes), &Operands::b, one.b);
  }

  const gpu::Module& module = gpu::rsa_probe_modules()[kLimbs / 4 - 2];
  channel.input().upload();
  channel.queue().launch(Rig::runner().kernel(module, "probe"), {kThreads, 32},
                         {channel.input().buffer(), channel.output().buffer()}, lanes);
  channel.output().download();
  channel.queue().finish();

  for (std::size_t i = 0; i < cases.size() && !testing::Test::HasFailure(); ++i) {
    SCOPED_TRACE("case " + std::to_string(i));
    const auto own = results.subspan(i * lanes, lanes);
    cases[i].expect_results(gather(own, &Results::modulus), gather(own, &Results::product),
                            gather(own, &Results::square), gather(own, &Results::a_over_r));
  }
}

TEST(RsaFp64, FiveDigitsALaneKeepTheirBounds) {
  for (const std::uint32_t lanes : {2, 4, 8}) check<8>(lanes);
}

TEST(RsaFp64, EightDigitsALaneKeepTheirBounds) {
  for (const std::uint32_t lanes : {4, 8}) check<12>(lanes);
}

TEST(RsaFp64, TenDigitsALaneKeepTheirBounds) {
  for (const std::uint32_t lanes : {1, 2, 4, 8}) check<16>(lanes);
}

}  // namespace
}  // namespace convoy::test
