// The host's tables: when they are built, how much room they take, and their eviction under use.
#include <gtest/gtest.h>

#include <atomic>
#include <deque>
#include <set>
#include <thread>

#include "core/p256/key_groups.h"
#include "core/p256/stretches.h"
#include "test/core/p256/cpu_rig.h"
#include "test/core/p256/signing.h"

namespace convoy::test {
namespace {

constexpr std::size_t kDefaultRoom = 64 << 20;

// A limit under which so many first tables fit, and no more.
std::size_t room_for(std::size_t tables) { return tables * p256::TableStore::size_of(p256::kFirstKeyLayout) * 9 / 8; }

class P256TableStore : public testing::Test {
 protected:
  std::size_t with_tables(const P256Cases& cases) {
    return std::ranges::count_if(cases, [&](const P256Case& each) { return rig_.store.has_table(each.request); });
  }

  Random random_{6};
  CpuRig rig_{p256::best_curve(), kDefaultRoom};
};

TEST_F(P256TableStore, AFewUsesBuildNothing) {
  const P256Case signer = p256_random_cases(random_, 1)[0];
  for (int use = 0; use < 10; ++use) rig_.store.credit(signer.request);
  EXPECT_EQ(rig_.store.bytes(), 0);
}

TEST_F(P256TableStore, EveryKeyOfABatchEarnsATableInTimeThoughNotAllInOneCall) {
  const P256Cases cases = p256_random_cases(random_, 8 * rig_.store.curve().lanes());
  for (std::size_t use = 0, before = 0; use < p256::kUsesThatEarnATable; ++use, before = with_tables(cases)) {
    EXPECT_EQ(rig_.failures(cases), "");
    EXPECT_LE(with_tables(cases) - before, cases.size() / 2);
  }
  EXPECT_EQ(with_tables(cases), cases.size());
}

TEST_F(P256TableStore, TheBatchThatPaidForTheSelfTestBuildsNothing) {
  const P256Cases cases(p256::kUsesThatEarnATable, p256_random_cases(random_, 1)[0]);
  rig_.verifier.self_test(p256::p256_verify());
  EXPECT_EQ(rig_.failures(cases), "");
  EXPECT_EQ(rig_.store.bytes(), 0);
  EXPECT_EQ(rig_.failures({cases[0]}), "");
  EXPECT_TRUE(rig_.store.has_table(cases[0].request));
}

TEST_F(P256TableStore, ABatchThatBuildsManyFirstTablesWidensNone) {
  const P256Cases cases = p256_random_cases(random_, 2 * rig_.store.curve().lanes());
  for (unsigned use = 1; use < p256::kUsesThatEarnATable; ++use) {
    for (const P256Case& each : cases) rig_.store.credit(each.request);
  }
  EXPECT_FALSE(p256::TableStore::Reader(rig_.store, 255).busy_key());  // One short of a step for the generator.
  EXPECT_EQ(rig_.failures(cases), "");
  EXPECT_EQ(with_tables(cases), cases.size());
  EXPECT_LT(rig_.store.bytes(), p256::table_bytes(p256::kWideGeneratorLayout));
}

TEST_F(P256TableStore, ABusyKeyAndTheGeneratorGetWiderTables) {
  const P256Cases cases(4, p256_random_cases(random_, 1)[0]);
  for (int round = 0; round < 25; ++round) ASSERT_EQ(rig_.failures(cases), "");
  EXPECT_EQ(rig_.rows_for(cases[0].request), p256::kFirstKeyLayout.rows);
  for (int round = 0; round < 125; ++round) ASSERT_EQ(rig_.failures(cases), "");
  EXPECT_EQ(rig_.rows_for(cases[0].request), p256::kWideKeyLayout.rows);
  rig_.widen_generator();
  EXPECT_EQ(rig_.rows_for(p256::kP256GeneratorRequest), p256::kWideGeneratorLayout.rows);
  EXPECT_EQ(rig_.failures(cases), "");
}

TEST(P256TableRoom, TheDefaultHoldsAThousandKeysAndTheGenerator) {
  const CpuRig rig(p256::best_curve(), kDefaultRoom);
  EXPECT_LE(
      1000 * p256::TableStore::size_of(p256::kFirstKeyLayout) + p256::TableStore::size_of(p256::kWideGeneratorLayout),
      rig.memory.room_for(TableMemory::Use::kCache));
}

TEST(P256TableRoom, IsWhatTheConstantsOfOtherKeysLeave) {
  CpuRig rig(p256::best_curve(), room_for(4));
  const TableMemory::Block constants = rig.memory.take(room_for(4) * 2 / 5, TableMemory::Use::kKey);
  ASSERT_TRUE(constants);
  Random random(11);
  for (const P256Case& signer : p256_random_cases(random, 8)) {
    for (std::size_t miss = 0; miss < 10 * p256::kMissesThatMakeIdle; ++miss)
      rig.store.credit(p256::kP256NewKeyRequest);
    EXPECT_TRUE(rig.earn(signer.request));
    EXPECT_LE(rig.store.tables(), 2);
  }
}

TEST(P256TableRoom, NoneMeansNoTable) {
  CpuRig rig(p256::best_curve(), 0);
  Random random(7);
  const P256Case signer = p256_random_cases(random, 1)[0];
  EXPECT_FALSE(rig.earn(signer.request));
  rig.widen_generator();
  EXPECT_EQ(rig.failures({signer}), "");
  EXPECT_EQ(rig.store.bytes(), 0);
}

TEST(P256TableRoom, KeysThatVanishMakeWayForTheNext) {
  CpuRig rig(p256::best_curve(), 256 << 10);
  Random random(8);
  for (const P256Case& signer : p256_random_cases(random, 16)) {
    EXPECT_TRUE(rig.earn(signer.request));
    EXPECT_LE(rig.store.bytes(), 256 << 10);
  }
}

TEST(P256TableRoom, ABusyKeyGetsItsWideTableThoughOthersKeepTheRoomFull) {
  CpuRig rig(p256::best_curve(), 2 << 20);
  Random random(10);
  const P256Cases busy(16, p256_random_cases(random, 1)[0]);
  for (const P256Case& passing : p256_random_cases(random, 48)) rig.earn(passing.request);
  for (const P256Case& passing : p256_random_cases(random, 80)) {
    ASSERT_EQ(rig.failures(busy), "");
    rig.earn(passing.request);
  }
  EXPECT_EQ(rig.rows_for(busy[0].request), p256::kWideKeyLayout.rows);
}

// Each thread verifies under the key that another is about to evict, and whose memory the next table will take.
TEST(P256TableRoom, TablesComeAndGoWhileOtherThreadsReadThem) {
  const std::size_t room = room_for(2);
  CpuRig rig(p256::best_curve(), room);
  Random seed(9);
  const P256Cases signers = p256_random_cases(seed, 6);
  std::atomic<int> tables_earned = 0;
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&, random = Random(seed())]() mutable {
      while (tables_earned < 40 && !testing::Test::HasFailure()) {
        const P256Case& signer = signers[random() % signers.size()];
        if (!rig.store.has_table(signer.request)) {
          tables_earned += rig.earn(signer.request) ? 1 : 0;
          continue;
        }
        EXPECT_EQ(rig.failures(P256Cases(1 + random() % 5, signer)), "");
        EXPECT_LE(rig.store.bytes(), room);

        // A reader that lingers keeps its table whole.
        p256::TableStore::Reader reader(rig.store, 0);
        const p256::Table* table = reader.find(signer.request);
        if (!table) continue;
        std::array<p256::Term, p256::kFirstKeyLayout.rows> terms;
        table->write_terms_var({1}, terms.data(), 1);
        const p256::Point before = terms[0].point();
        for (const P256Case& other : signers) rig.earn(other.request);
        EXPECT_EQ(terms[0].point().x, before.x);
      }
    });
  }
}

class P256KeyGroups : public P256TableStore {
 protected:
  void append(const p256::P256Request& request, std::size_t uses) {
    const Data& key = keys_.emplace_back(encoded_key(request));
    items_.insert(items_.end(), uses, {.public_key = key.data(), .public_key_size = key.size()});
    std::ranges::shuffle(items_, random_);
  }

  std::deque<Data> keys_;
  std::vector<convoy_p256_item> items_;
};

TEST_F(P256KeyGroups, EachKeyGetsTheTableThatItsUsesPayFor) {
  const P256Cases signers = p256_random_cases(random_, 4);
  const std::array<std::size_t, 4> uses = {p256::kUsesAheadThatEarnATable - 1, p256::kUsesAheadThatEarnATable,
                                           p256::kUsesThatEarnAMiddleTable - 1, p256::kUsesThatEarnAMiddleTable};
  for (std::size_t i = 0; i < 4; ++i) append(signers[i].request, uses[i]);
  p256::group_by_key(rig_.store, items_);
  const std::array rows = {0U, p256::kFirstKeyLayout.rows, p256::kFirstKeyLayout.rows, p256::kMiddleKeyLayout.rows};
  for (std::size_t i = 0; i < 4; ++i) EXPECT_EQ(rig_.rows_for(signers[i].request), rows[i]) << uses[i];
  EXPECT_EQ(rig_.failures(signers), "");
  p256::group_by_key(rig_.store, items_);
  EXPECT_EQ(rig_.store.tables(), 3);
  EXPECT_TRUE(rig_.earn(signers[3].request, p256::kWideKeyLayout));
}

TEST_F(P256KeyGroups, TheOrderHoldsEveryItemOnceAndEachKeysTogether) {
  for (const P256Case& signer : p256_random_cases(random_, 4)) append(signer.request, 100);
  const std::vector<std::uint32_t> order = p256::group_by_key(rig_.store, items_);
  ASSERT_EQ(std::set(order.begin(), order.end()).size(), items_.size());
  int changes = 0;
  for (std::size_t i = 1; i < order.size(); ++i) {
    changes += items_.at(order[i]).public_key != items_.at(order[i - 1]).public_key ? 1 : 0;
  }
  EXPECT_EQ(changes, 3);
}

TEST_F(P256KeyGroups, BadKeysAndTheTimingKeyGetNoTable) {
  p256::P256Request off_curve = p256_random_cases(random_, 1)[0].request;
  off_curve.key_y[0] ^= 1;
  for (const auto& each : {off_curve, p256::kP256NewKeyRequest, p256::kP256GeneratorRequest}) append(each, 200);
  const Data too_short = {2, 1};
  items_.insert(items_.end(), 200, {.public_key = too_short.data(), .public_key_size = too_short.size()});
  items_.insert(items_.end(), 200, {.public_key = nullptr, .public_key_size = 65});
  EXPECT_EQ(p256::group_by_key(rig_.store, items_).size(), items_.size());
  EXPECT_EQ(rig_.store.bytes(), 0);
}

TEST_F(P256KeyGroups, ASmallRoomHoldsFirstTablesForTheBusiest) {
  CpuRig rig(p256::best_curve(), room_for(2));
  const P256Cases signers = p256_random_cases(random_, 40);
  for (std::size_t i = 0; i < signers.size(); ++i) append(signers[i].request, 128 + i);
  p256::group_by_key(rig.store, items_);
  EXPECT_EQ(rig.store.tables(), 2);
  EXPECT_LE(rig.store.bytes(), room_for(2));
  EXPECT_TRUE(rig.store.has_table(signers[38].request) && rig.store.has_table(signers[39].request));
  EXPECT_EQ(rig.failures(signers), "");
}

// One builder's Reader must not keep the room from another.
TEST_F(P256KeyGroups, EveryKeyTakesThePlaceOfAnIdleTable) {
  CpuRig rig(p256::best_curve(), 2 << 20);
  for (int round = 0; round < 3; ++round) {
    items_.clear();
    const P256Cases signers = p256_random_cases(random_, 32);
    for (const P256Case& signer : signers) append(signer.request, 500);
    p256::group_by_key(rig.store, items_);
    for (const P256Case& signer : signers) ASSERT_TRUE(rig.store.has_table(signer.request)) << round;
    for (int miss = 0; miss < 400; ++miss) rig.store.credit(p256::kP256NewKeyRequest);
  }
}

class P256Stretches : public P256TableStore {
 protected:
  // Appends items under so many keys, in turn. Only a key's bytes matter, so all but the first are not points.
  void append(std::size_t count, const Data& first_key, std::size_t keys) {
    Data& bytes = *keys_.emplace_back(new Data(random_data(random_, 33 * keys)));
    for (std::size_t key = 0; key < keys; ++key) bytes[33 * key] = 2;
    std::ranges::copy(first_key, bytes.begin());
    for (std::size_t i = 0; i < count; ++i)
      items_.push_back({.public_key = &bytes[i % keys * 33], .public_key_size = 33});
  }

  // The length of each stretch, negated for new keys.
  std::vector<long> stretches() {
    std::vector<long> lengths;
    for (std::size_t done = 0; done < items_.size(); done += std::abs(lengths.back())) {
      const p256::Stretch next = p256::first_stretch(rig_.store, std::span(items_).subspan(done), done);
      lengths.push_back(static_cast<long>(next.count) * (&next.workload == &p256::p256_verify() ? -1 : 1));
    }
    return lengths;
  }

  const P256Case signer_ = compressed(p256_random_cases(random_, 1)[0]);
  std::vector<std::unique_ptr<Data>> keys_;
  std::vector<convoy_p256_item> items_;
};

TEST_F(P256Stretches, FollowTheKindOfKey) {
  ASSERT_TRUE(rig_.earn(signer_.request));
  append(1, encoded_key(signer_.request), 1);
  EXPECT_EQ(stretches(), std::vector<long>{1});
  append(32'767, encoded_key(signer_.request), 1);
  append(49'152, {}, 49'152);
  EXPECT_EQ(stretches(), (std::vector<long>{32'768, -49'152}));
}

TEST_F(P256Stretches, OfNewKeysAreCutShortOnlyIfTheKeysRepeat) {
  append(65'536, {}, 65'536);
  EXPECT_EQ(stretches(), std::vector<long>{-65'536});
  items_.clear();
  append(65'536, {}, 1000);
  EXPECT_EQ(stretches(), (std::vector<long>{-16'384, -49'152}));
}

}  // namespace
}  // namespace convoy::test
