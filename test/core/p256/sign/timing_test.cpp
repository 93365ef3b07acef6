// Looks for a difference in time between fixed secrets and random ones, on the real instructions, as Reparaz, Balasch
// and Verbauwhede do in "Dude, is my code constant time?" (2017). The two classes come in random order, so whatever
// else the machine is doing falls on both alike. It can hide a leak for a while, but cannot invent one.
#include <gtest/gtest.h>
#include <x86intrin.h>

#include <cmath>

#include "test/core/p256/sign/variants.h"

namespace convoy::test {
namespace {

// Chance alone passes 4.5 once in 150,000 times.
constexpr double kLeak = 10;

// Takes a few dozen cycles for each of a nonce's leading bits that is 0, up to four. Code that skips them does the
// reverse.
class Leaky final : public p256::SigningLanes {
 public:
  explicit Leaky(const SigningLanes& lanes) : lanes_(lanes) {}

  std::size_t capacity() const override { return lanes_.capacity(); }
  void hash(std::span<const engine::Item> items, p256::U256* nonces) const override { lanes_.hash(items, nonces); }

  void multiply(std::span<const p256::U256> nonces, p256::U256* xs, p256::Division& beside) const override {
    for (const p256::U256& nonce : nonces) {
      for (int zeros = std::min(4, std::countl_zero(nonce[3])); zeros > 0; --zeros) __rdtsc();
    }
    lanes_.multiply(nonces, xs, beside);
  }

 private:
  const SigningLanes& lanes_;
};

struct Sample {
  std::uint64_t time;
  bool is_fixed;
};

// Welch's t.
double difference_in(std::span<const Sample> samples) {
  std::array<double, 2> count{}, mean{}, squares{};
  for (const auto& [time, kind] : samples) {
    const double step = static_cast<double>(time) - mean[kind];
    mean[kind] += step / ++count[kind];
    squares[kind] += step * (static_cast<double>(time) - mean[kind]);
  }
  if (std::min(count[0], count[1]) < 2) return HUGE_VAL;
  const auto variance_of_mean = [&](std::size_t kind) { return squares[kind] / (count[kind] - 1) / count[kind]; };
  return std::abs(mean[0] - mean[1]) / std::sqrt(variance_of_mean(0) + variance_of_mean(1));
}

class SigningTime : public testing::TestWithParam<Variant> {
 protected:
  // Both classes are prepared by the same instructions. In the fixed one, the key and the nonce are masked to one bit.
  Sample take_sample(const p256::SigningLanes& lanes, std::size_t bit) {
    const bool is_fixed = (random_() & 1) != 0;
    const std::uint64_t mask = number::mask_of(!is_fixed);
    for (p256::SigningRequest& request : batch_.requests) {
      for (p256::P256Number* secret : {&request.key, &request.entropy}) {
        p256::U256 value = {random_() & mask, random_() & mask, random_() & mask, random_() & mask & ~(1UL << 32)};
        value[bit / 64] |= 1UL << bit % 64;
        number::to_big_endian(*secret, value);
      }
    }
    _mm_mfence();
    _mm_lfence();
    const std::uint64_t start = __rdtsc();
    _mm_lfence();
    p256::sign(lanes, batch_.items);
    _mm_lfence();
    return {__rdtsc() - start, is_fixed};
  }

  // Interruptions only add time, so the quickest samples tell the most.
  double largest_difference(const p256::SigningLanes& lanes, std::size_t bit) {
    std::vector<Sample> samples(lanes.capacity() == 1 ? 100'000 : 10'000);
    for (Sample& sample : samples) sample = take_sample(lanes, bit);
    std::ranges::sort(samples, {}, &Sample::time);
    double largest = 0;
    for (const std::size_t percent : {10, 30, 50, 90}) {
      largest = std::max(largest, difference_in(std::span(samples).first(samples.size() * percent / 100)));
    }
    std::cout << GetParam() << ", bit " << bit << ": t = " << largest << '\n';
    return largest;
  }

  std::mt19937_64 random_{std::random_device()()};
  const ChosenNonces lanes_{GetParam().lanes()};
  SigningBatch batch_{lanes_.capacity(), random_};
};

TEST_P(SigningTime, DoesNotDependOnTheKeyOrTheNonce) {
  for (const std::size_t bit : {0, 200}) EXPECT_LT(largest_difference(lanes_, bit), kLeak);
}

TEST_P(SigningTime, ShowsAPlantedLeak) {
  const Leaky leaky(lanes_);
  int rounds = 1;
  while (largest_difference(leaky, 200) < kLeak) ASSERT_LT(++rounds, 40);
}

INSTANTIATE_TEST_SUITE_P(, SigningTime, testing::ValuesIn(real_variants()), testing::PrintToStringParamName());

}  // namespace
}  // namespace convoy::test
