// Which keys get tables on a device, and in which slots. frequent_keys_test.cpp tests the policy itself.
#include <gtest/gtest.h>

#include <algorithm>
#include <thread>

#include "gpu/p256/keys.h"
#include "gpu/p256/program.h"
#include "test/core/p256/signing.h"
#include "test/gpu/p256/host_runner.h"
#include "test/gpu/p256/rig.h"

namespace convoy::test {
namespace {

using p256::P256Request;

class P256KeyCache : public testing::Test {
 protected:
  // Returns how many tables that made.
  std::size_t credit(const P256Case& signer, std::size_t times) {
    cache_.credit(std::vector(times, &signer.request));
    std::size_t built = 0;
    cache_.build_earned([&](std::span<const gpu::P256KeyTable> tables) { built = tables.size(); });
    return built;
  }

  // The slot of the key's table, or 0.
  std::uint32_t use(const P256Case& signer) {
    const gpu::P256KeyCache::Reader reader(cache_);
    const gpu::P256KeyTable* table = reader.find(signer.request);
    return table ? table->slot : 0;
  }

  static constexpr std::size_t kPeriod = 100;
  gpu::P256KeyCache cache_{{.slots = 2, .earn = 3, .period = kPeriod}};
  Random random_{4};
  const P256Cases keys_ = p256_random_cases(random_, 3);
};

TEST_F(P256KeyCache, ATableIsNotUsedBeforeItIsBuiltNorIfItsBuildingFailed) {
  cache_.credit(std::vector(3, &keys_[0].request));
  const auto fail = [&](std::span<const gpu::P256KeyTable>) {
    EXPECT_EQ(use(keys_[0]), 0);
    throw std::runtime_error("the device failed");
  };
  EXPECT_THROW(cache_.build_earned(fail), std::runtime_error);
  EXPECT_EQ(use(keys_[0]), 0);
  EXPECT_EQ(credit(keys_[0], 3), 1);
  EXPECT_EQ(use(keys_[0]), 1);
}

TEST_F(P256KeyCache, ASlotIsNotReusedWhileABatchMayReadIt) {
  EXPECT_EQ(credit(keys_[0], 3) + credit(keys_[1], 3), 2);
  EXPECT_EQ(use(keys_[0]) + use(keys_[1]), 1 + 2);
  std::optional<gpu::P256KeyCache::Reader> in_flight(cache_);
  EXPECT_EQ(credit(keys_[2], 2 * kPeriod), 0);
  in_flight.reset();
  EXPECT_EQ(credit(keys_[2], 1), 1);
  EXPECT_EQ(use(keys_[0]) + use(keys_[1]) + use(keys_[2]), 1 + 2);
  EXPECT_NE(use(keys_[2]), 0);
}

// Whether the device uses a table for the case, once it has verified so many more copies of it.
bool has_table_after(Rig& rig, const P256Case& signer, std::size_t copies) {
  EXPECT_EQ(rig.errors(P256Cases(copies, signer)), "");
  EXPECT_EQ(rig.errors({signer}), "");
  return rig.launches.back().header.new_keys == 0;
}

TEST(P256Tables, AreEarnedByValidKeysWhateverTheVerdictsAndServeBothForms) {
  Rig rig(p256_adapter_under_test(), {{"KEY_EARN", 4}});
  Random random(5);
  const P256Case valid = p256_random_cases(random, 1)[0];
  P256Case off_the_curve = {"off the curve", valid.request, p256::P256Verdict::kInvalidKey};
  off_the_curve.request.key_y[5] ^= 1;
  EXPECT_FALSE(has_table_after(rig, off_the_curve, 8));
  EXPECT_FALSE(has_table_after(rig, spoilt(random, valid), 1));
  EXPECT_TRUE(has_table_after(rig, compressed(valid), 2));
  EXPECT_TRUE(has_table_after(rig, valid, 1));
  EXPECT_FALSE(has_table_after(rig, off_the_curve, 1));
}

TEST(P256Tables, TheRequestsThatTimeADeviceCostWhatTheirWorkloadsDo) {
  Rig rig(p256_adapter_under_test(), {{"KEY_EARN", 1}});
  const auto first_known = [](const engine::Workload& workload) {
    engine::RequestBuffer requests;
    workload.add_known_request(0, requests);
    return P256Case{"known", requests[0].request_as<P256Request>(), p256::P256Verdict::kValid};
  };
  EXPECT_FALSE(has_table_after(rig, first_known(p256::p256_verify()), 20));
  EXPECT_EQ(rig.errors({first_known(p256::p256_verify_frequent())}), "");
  EXPECT_EQ(rig.launches.back().header.new_keys, 0);
}

TEST(P256Tables, ComeAndGoUnderSeveralBatchesInFlight) {
  constexpr int kThreads = 3;
  Rig rig(p256_adapter_under_test(), {{"KEY_SLOTS", 2},
                                      {"KEY_EARN", 1},
                                      {"KEY_PERIOD", 1},
                                      {"KEY_WINDOW", 4},
                                      {"WIDEN_AFTER", 40},
                                      {"GENERATOR_WINDOW", 6}});
  Random seed(6);
  const P256Cases signers = p256_random_cases(seed, 8);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      Random random(thread);
      gpu::Channel channel(rig.runner());
      for (int round = 0; round < 12; ++round) {
        P256Cases cases;
        for (int i = 0; i < 2; ++i) cases.push_back(p256_case_with_key_of(random, signers[random() % 8].request));
        cases.push_back(spoilt(random, cases[0]));
        EXPECT_NO_THROW(EXPECT_EQ(rig.errors(cases, channel), ""));
      }
    });
  }
  threads.clear();
  std::size_t built = 0;
  for (const Rig::Launch& launch : rig.launches) built += launch.kernel == "p256_build_tables" ? launch.count : 0;
  EXPECT_GT(built, 4) << "two generator tables and two slots, so no slot was reused";
  EXPECT_EQ(rig.launches.back().header.generator_window, 6);
}

TEST(P256Program, SpreadsOnlySmallBatchesOverLanesAndTakesAFullOne) {
  gpu::Adapter adapter = p256_adapter_under_test();
  adapter.compute_units = 1;
  Rig rig(adapter, {});
  Random random(7);
  const P256Cases cases = p256_random_cases(random, gpu::p256_program().capacity(p256::p256_verify(), adapter));
  for (const auto& [size, lanes] : {std::pair<std::size_t, u32>{1, 16}, {14, 8}, {30, 4}, {31, 1}, {cases.size(), 1}}) {
    EXPECT_EQ(rig.errors({cases.end() - size, cases.end()}), "");
    EXPECT_EQ(rig.launches.back().header.lanes, adapter.route == kCuda ? lanes : 1) << size;
  }
}

TEST(P256Program, RefusesATuningOutOfRange) {
  EXPECT_THROW(Rig(p256_host_adapter(), {{"KEY_WINDOW", 40}}), std::invalid_argument);
  unsetenv("CONVOY_TUNE_P256_KEY_WINDOW");
}

}  // namespace
}  // namespace convoy::test
