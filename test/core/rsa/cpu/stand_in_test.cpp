// What only the stand-in can show: what crypto_mb is given, and what becomes of its faults.
#include "test/core/rsa/cpu/stand_in.h"

#include <set>

#include "core/rsa/cpu/ifma.h"
#include "test/core/rsa/cpu/fixture.h"

namespace convoy::test {

const engine::VectorCode* code_under_test() {
  static const rsa::IfmaCode code(*rsa::avx2_multiplier());
  return &code;
}

namespace {

class StandIn : public RsaCodeTest {
 protected:
  void TearDown() override { lane_hooks() = {}; }

  Requests make_requests(int count, const Data& x) const {
    Requests requests;
    for (int i = 0; i < count; ++i) requests.add_private(key_, x);
    return requests;
  }

  const Key key_{rsa_key(2048)};
};

TEST_F(StandIn, IsGivenNoPublicOperation) {
  for (const std::size_t bits : rsa::kRsaClassBits) EXPECT_FALSE(offers(RsaKind::kPublic, bits));
}

TEST_F(StandIn, WrongPowerInAnyLaneIsPutRight) {
  for (std::size_t faulty = 0; faulty < 8; ++faulty) {
    int faults = 0;
    lane_hooks().on_power = [&](std::size_t lane, Bytes, MutableBytes result) {
      if (lane != faulty) return;
      result[9] ^= 4;
      ++faults;
    };
    Requests requests = make_requests(4, key_.random(random_));
    check(requests);
    EXPECT_EQ(faults, 1);
  }
}

TEST_F(StandIn, SelfTestSeesAWrongPower) {
  lane_hooks().on_power = [](std::size_t, Bytes, MutableBytes result) { result[9] ^= 4; };
  EXPECT_THROW(code().self_test(*rsa::RsaWorkload::of(RsaKind::kPrivate, 2048)), std::runtime_error);
}

TEST_F(StandIn, ErrorFromTheLibraryIsAFault) {
  lane_hooks().status = 0x10;
  Requests requests = make_requests(1, key_.random(random_));
  EXPECT_THROW(run(requests), std::runtime_error);
  requests.expect_no_answers();
}

TEST_F(StandIn, SecretExponentsNeverMeetTheSameBaseTwice) {
  std::set<Data> bases;
  lane_hooks().on_power = [&](std::size_t, Bytes base, MutableBytes) { bases.emplace(base.begin(), base.end()); };
  Requests requests = make_requests(12, key_.number(2));
  check(requests);
  EXPECT_EQ(bases.size(), 24U);
}

}  // namespace
}  // namespace convoy::test
