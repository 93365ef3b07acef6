// P-256 on the lanes: nothing invalid is accepted, every rejection is left to the CPU, and few valid ones are.
#include "batch/self_test.h"
#include "test/p256/signing.h"
#include "test/vector/lanes_fixture.h"

namespace convoy::test {
namespace {

using workloads::P256Verdict;

class P256Lanes : public Lanes {
 protected:
  // Returns how many valid signatures were declined.
  std::size_t judge(const P256Cases& cases) {
    batch::RequestBuffer requests;
    for (const P256Case& each : cases) {
      requests.add(sizeof each.request, sizeof(workloads::P256Result)).request_as<workloads::P256Request>() =
          each.request;
    }
    std::vector<batch::Item> items(cases.size());
    for (std::size_t i = 0; i < cases.size(); ++i) items[i] = requests[i];
    stream_->run(workloads::p256_verify(), items);

    std::size_t doubted = 0;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const P256Verdict verdict = items[i].result_as<workloads::P256Result>().verdict;
      EXPECT_EQ(items[i].declined, verdict != P256Verdict::kValid) << cases[i].name;
      if (cases[i].verdict == P256Verdict::kValid && verdict == P256Verdict::kInvalidSignature) {
        ++doubted;
      } else {
        EXPECT_EQ(verdict, cases[i].verdict) << cases[i].name;
      }
    }
    return doubted;
  }
};

TEST_F(P256Lanes, PassTheirKnownAnswers) {
  const batch::Workload& workload = workloads::p256_verify();
  EXPECT_NO_THROW(batch::self_test(device_->traits(), *stream_, workload, device_->capacity(workload)));
}

TEST_F(P256Lanes, AcceptEveryOrdinarySignatureInBatchesOfAnySize) {
  for (const std::size_t size : {1, 7, 8, 9, 16, 35}) EXPECT_EQ(judge(p256_random_cases(random_, size)), 0U);
}

TEST_F(P256Lanes, AcceptNoConstructedForgeryAndDeclineWhatTheyWronglyReject) {
  P256Cases cases = p256_edge_cases();
  for (const P256Case& each : p256_collision_cases({.key_window = 4, .generator_window = 4, .lanes = 1})) {
    cases.push_back(each);
  }
  const std::size_t doubted = judge(cases);
  EXPECT_GT(doubted, 0U);
  EXPECT_LT(doubted, cases.size() / 4);
}

// The library accepts a few in a hundred of the first kind. The second would pass if it held infinity's x as p.
TEST_F(P256Lanes, AcceptNoForgeryThatNeedsAPointToVanish) {
  const Number& n = curve_order();
  const Number u1 = random_scalar(random_);
  const Number r = generator_times(u1).x % n;
  P256Cases cases;
  const auto forge = [&](const char* name, const workloads::P256Request& request) {
    cases.push_back({name, request, P256Verdict::kInvalidSignature});
  };
  for (int i = 0; i < 200; ++i) {
    const Number secret = random_scalar(random_);
    const CurvePoint key = generator_times(secret);
    forge("the key's multiple vanishes", request_for(u1, n - 2, r, key));
    forge("the sum vanishes", request_for((n - u1) * secret % n, u1, curve_prime() - n, key));
  }
  judge(cases);
}

TEST_F(P256Lanes, TellApartCompressedKeysThatShareACacheSlotOrAnX) {
  P256Cases cases;
  for (Number x = 5; cases.size() < 12; x = x + Number::power_of_two(200)) {
    for (const bool is_odd : {false, true, false}) {
      const auto key = curve_point_at(x, is_odd);
      if (key) cases.push_back(compressed(case_for("x = " + x.hex(), random_scalar(random_), 77, *key)));
    }
  }
  EXPECT_EQ(judge(cases), 0U);
  EXPECT_EQ(judge(cases), 0U);
}

TEST_F(P256Lanes, FindExactlyThePointsThatExistAtExtremeCoordinates) {
  P256Cases cases;
  for (int i = 0; i < 60; ++i) {
    // Arithmetic is on x * 2^256, so that is what must be extreme.
    const Number x =
        Number(extreme_data(random_, 32)) * Number::power_of_two(256).inverse(curve_prime()) % curve_prime();
    if (x == 0) continue;
    const auto key = curve_point_at(x, i % 2 == 1);
    const P256Case whole = key ? case_for("x = " + x.hex(), random_scalar(random_), 77, *key)
                               : P256Case{"no x = " + x.hex(), request_of(1, 1, 1, {x, 1}), P256Verdict::kInvalidKey};
    cases.push_back(i % 3 == 0 ? whole : compressed(whole));
  }
  EXPECT_EQ(judge(cases), 0U);
}

}  // namespace
}  // namespace convoy::test
