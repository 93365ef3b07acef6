// Which keys get tables, and for how long.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <thread>

#include "gpu/programs/p256.h"
#include "gpu/programs/p256_keys.h"
#include "test/p256/host_runner.h"
#include "test/p256/rig.h"

namespace convoy::test {
namespace {

using workloads::P256KeyForm;
using workloads::P256Request;

class P256KeyCache : public testing::Test {
 protected:
  // A key that shares its count with no other of this test's.
  P256Request new_key() {
    for (;;) {
      P256Request request = {.key_form = P256KeyForm::kUncompressed};
      std::ranges::copy(random_data(random_, 32), request.key_x.begin());
      if (hashes_.insert(cache_.visit(0).directory->hash(request.key_x)).second) return request;
    }
  }

  // Returns how many tables that made.
  std::size_t credit(const P256Request& request, std::size_t times) {
    cache_.credit(std::vector(times, &request));
    const gpu::P256KeyTables tables = cache_.claim();
    cache_.publish(tables);
    return tables.size();
  }

  // The slot of the request's table, or 0.
  std::uint32_t use(const P256Request& request) {
    const auto [directory, now] = cache_.visit(1);
    const gpu::P256KeyTable* table = directory->use(request, now);
    return table ? table->slot : 0;
  }

  static constexpr std::size_t kPeriod = 100;
  gpu::P256KeyCache cache_{{.slots = 2, .earn = 3, .period = kPeriod}};
  Random random_{4};
  std::set<std::size_t> hashes_;
  const P256Request first_ = new_key();
  const P256Request second_ = new_key();
  const P256Request third_ = new_key();
};

TEST_F(P256KeyCache, AKeyEarnsOneTableByEnoughUsesInOnePeriod) {
  EXPECT_EQ(credit(first_, 2), 0);
  EXPECT_EQ(credit(second_, kPeriod), 1);
  EXPECT_EQ(credit(first_, 2), 0);
  EXPECT_EQ(credit(second_, 3), 0);
  EXPECT_EQ(use(first_), 0);
  EXPECT_EQ(credit(first_, 1), 1);
  EXPECT_EQ(use(first_), 2);
  EXPECT_EQ(use(second_), 1);
}

TEST_F(P256KeyCache, ATableIsNotUsedBeforeItIsPublished) {
  cache_.credit(std::vector(3, &first_));
  const gpu::P256KeyTables building = cache_.claim();
  EXPECT_EQ(use(first_), 0);
  cache_.publish(building);
  EXPECT_EQ(use(first_), 1);
}

TEST_F(P256KeyCache, KeysAreComparedWhole) {
  credit(first_, 3);
  for (std::size_t byte = 0; byte < 64; ++byte) {
    P256Request other = first_;
    (byte < 32 ? other.key_x : other.key_y).at(byte % 32) ^= 1;
    EXPECT_EQ(use(other), 0) << byte;
  }
  P256Request even = second_;
  even.key_form = P256KeyForm::kCompressedEven;
  credit(even, 3);
  P256Request odd = even;
  odd.key_form = P256KeyForm::kCompressedOdd;
  even.key_y.fill(7);
  EXPECT_EQ(use(even), 2);
  EXPECT_EQ(use(odd), 0);
  EXPECT_EQ(use(second_), 0);
}

TEST_F(P256KeyCache, OnlyAnIdleTableGivesWay) {
  credit(first_, 3);
  credit(second_, 3);
  EXPECT_EQ(credit(third_, kPeriod), 0);
  cache_.visit(kPeriod);
  EXPECT_EQ(use(first_), 1);
  EXPECT_EQ(credit(third_, 3), 1);
  EXPECT_EQ(use(first_), 1);
  EXPECT_EQ(use(second_), 0);
  EXPECT_EQ(use(third_), 2);
}

TEST_F(P256KeyCache, ASlotIsNotReusedWhileABatchMayReadIt) {
  credit(first_, 3);
  credit(second_, 3);
  auto in_flight = cache_.visit(kPeriod);
  EXPECT_EQ(credit(third_, 3), 0);
  in_flight = {};
  EXPECT_EQ(credit(third_, 0), 1);
  EXPECT_NE(use(third_), 0);
}

TEST(P256Tables, AreEarnedOnlyByValidSignatures) {
  Rig rig(p256_adapter_under_test(), {{"KEY_EARN", 4}});
  Random random(5);
  const P256Case valid = p256_random_cases(random, 1)[0];
  const auto has_table_after = [&](const P256Cases& cases) {
    EXPECT_EQ(rig.errors(cases), "");
    EXPECT_EQ(rig.errors({spoilt(random, valid)}), "");
    return rig.launches.back().header.new_keys == 0;
  };
  EXPECT_FALSE(has_table_after(P256Cases(8, spoilt(random, valid))));
  EXPECT_FALSE(has_table_after(P256Cases(3, valid)));
  EXPECT_TRUE(has_table_after({valid}));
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
  const P256Cases cases = p256_random_cases(random, gpu::kP256Program.capacity(workloads::p256_verify(), adapter));
  for (const auto& [size, lanes] : {std::pair<std::size_t, u32>{1, 16}, {6, 8}, {14, 4}, {15, 1}, {cases.size(), 1}}) {
    EXPECT_EQ(rig.errors({cases.end() - size, cases.end()}), "");
    EXPECT_EQ(rig.launches.back().header.lanes, adapter.route == workloads::kCuda ? lanes : 1) << size;
  }
}

TEST(P256Program, RefusesATuningOutOfRange) {
  EXPECT_THROW(Rig(p256_host_adapter(), {{"KEY_WINDOW", 40}}), std::invalid_argument);
  unsetenv("CONVOY_TUNE_P256_KEY_WINDOW");
}

}  // namespace
}  // namespace convoy::test
