// What only the stand-in can show: what the lanes are given, and what becomes of their faults.
#include <set>

#include "test/vector/lanes_fixture.h"
#include "test/vector/stand_in.h"

namespace convoy::test {
namespace {

class WatchedLanes : public Lanes {
 protected:
  void TearDown() override { lane_hooks() = {}; }

  const Key key_{rsa_key(1024)};
};

TEST_F(WatchedLanes, FaultInEitherHalfOfAnyStepReleasesNothing) {
  for (int step = 0; step < 3; ++step) {
    for (std::size_t faulty_lane = 0; faulty_lane < (step < 2 ? 2U : 1U); ++faulty_lane) {
      int steps = 0;
      lane_hooks().on_power = [&](std::size_t lane, int, Bytes, MutableBytes result) {
        if (lane == faulty_lane && steps++ == step) result[9] ^= 4;
      };
      Requests requests;
      requests.add_private(key_, key_.random(random_));
      EXPECT_THROW(run(requests), std::runtime_error) << "step " << step << ", lane " << faulty_lane;
      requests.expect_no_answers();
    }
  }
}

TEST_F(WatchedLanes, FaultThatRepeatsReleasesNothing) {
  lane_hooks().on_power = [](std::size_t lane, int exponent_bits, Bytes, MutableBytes result) {
    if (lane == 0 && exponent_bits > 64) result[9] ^= 4;
  };
  Requests requests;
  requests.add_private(key_, key_.random(random_));
  EXPECT_EQ(run(requests), 1);
  requests.expect_no_answers();
}

TEST_F(WatchedLanes, ErrorFromTheLibraryIsAFault) {
  lane_hooks().status = 0x10;
  Requests requests;
  requests.add_public(key_, key_.random(random_));
  EXPECT_THROW(run(requests), std::runtime_error);
  requests.expect_no_answers();
}

TEST_F(WatchedLanes, SecretExponentsNeverMeetTheSameBaseTwice) {
  std::set<Data> bases;
  lane_hooks().on_power = [&](std::size_t, int exponent_bits, Bytes base, MutableBytes) {
    if (exponent_bits > 64) bases.emplace(base.begin(), base.end());
  };
  Requests requests;
  for (int i = 0; i < 12; ++i) requests.add_private(key_, key_.number(2));
  check(requests);
  EXPECT_EQ(bases.size(), 24U);
}

}  // namespace
}  // namespace convoy::test
