// Looks for a difference in time between fixed secrets and random ones, on the real instructions. One of each is timed
// in turn, in random order, and a sign test asks whether either is the slower more often than chance allows. Whatever
// else the machine is doing falls on both alike, so it can hide a leak for a while, but cannot invent one.
#include <gtest/gtest.h>
#include <x86intrin.h>

#include <cmath>

#include "test/core/p256/sign/variants.h"

namespace convoy::test {
namespace {

// In standard deviations. Chance alone reaches it about once in 10^15 times.
constexpr double kLeak = 8;

// Stalls for some cycles at each of a nonce's leading bits that is 0, up to twelve.
class Leaky final : public p256::SigningLanes {
 public:
  explicit Leaky(const SigningLanes& lanes) : lanes_(lanes) {}

  std::size_t capacity() const override { return lanes_.capacity(); }
  void hash(std::span<const engine::Item> items, p256::U256* nonces) const override { lanes_.hash(items, nonces); }

  void multiply(std::span<const p256::U256> nonces, p256::U256* xs, p256::Division& beside) const override {
    for (const p256::U256& nonce : nonces) {
      for (int zeros = std::min(12, std::countl_zero(nonce[3])); zeros > 0; --zeros) _mm_lfence();
    }
    lanes_.multiply(nonces, xs, beside);
  }

 private:
  const SigningLanes& lanes_;
};

class SigningTime : public testing::TestWithParam<Variant> {
 protected:
  // Both classes are prepared by the same instructions. In the fixed one, the key and the nonce are masked to one bit.
  [[gnu::noinline]] std::uint64_t time_of(const p256::SigningLanes& lanes, bool is_fixed, std::size_t bit) {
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
    return __rdtsc() - start;
  }

  double difference_in(const p256::SigningLanes& lanes, std::size_t bit) {
    double excess = 0, unequal = 0;
    for (std::size_t pairs = lanes.capacity() == 1 ? 50'000 : 5'000; pairs > 0; --pairs) {
      const bool is_fixed_first = (random_() & 1) != 0;
      const std::uint64_t first = time_of(lanes, is_fixed_first, bit), second = time_of(lanes, !is_fixed_first, bit);
      if (first == second) continue;
      excess += (first > second) == is_fixed_first ? 1 : -1;
      ++unequal;
    }
    const double deviations = excess / std::sqrt(unequal);
    std::cout << GetParam() << ", bit " << bit << ": " << deviations << " standard deviations\n" << std::flush;
    return std::abs(deviations);
  }

  std::mt19937_64 random_{std::random_device()()};
  const ChosenNonces lanes_{GetParam().lanes()};
  SigningBatch batch_{lanes_.capacity(), random_};
};

TEST_P(SigningTime, DoesNotDependOnTheKeyOrTheNonce) {
  for (const std::size_t bit : {0, 200}) EXPECT_LT(difference_in(lanes_, bit), kLeak);
}

TEST_P(SigningTime, ShowsAPlantedLeak) {
  const Leaky leaky(lanes_);
  int rounds = 1;
  while (difference_in(leaky, 200) < kLeak) ASSERT_LT(++rounds, 20);
}

INSTANTIATE_TEST_SUITE_P(, SigningTime, testing::ValuesIn(real_variants()), testing::PrintToStringParamName());

}  // namespace
}  // namespace convoy::test
