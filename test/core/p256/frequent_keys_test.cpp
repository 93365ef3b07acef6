// The policy that the host and the GPUs share: which keys get tables, and for how long.
#include "core/p256/cpu/frequent_keys.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <latch>
#include <optional>
#include <thread>

#include "test/core/p256/signing.h"

namespace convoy::test {
namespace {

using p256::FrequentKeys;
using p256::P256Request;
using p256::PublicKey;

class P256FrequentKeys : public testing::Test {
 protected:
  static constexpr unsigned kEarn = 3;
  static constexpr std::size_t kPeriod = 100;

  P256FrequentKeys() { keys_.set_limits({.room = 3, .first_size = 1, .earn = kEarn, .period = kPeriod}); }

  P256Request new_key() { return request_of(1, 1, 1, generator_times(random_scalar(random_))); }
  static PublicKey point_of(const P256Request& request) { return {request.key_x, request.key_y}; }

  std::vector<PublicKey> credit(const P256Request& request, std::size_t times) {
    return keys_.credit(p256::word_curve(), std::vector(times, &request), 8);
  }

  // Returns whether the key now has a table of that size.
  bool admit(const P256Request& request, std::size_t size = 1) {
    keys_.admit(point_of(request), size, [&] { return std::make_unique<FrequentKeys::Entry>(point_of(request)); });
    const FrequentKeys::Reader reader(keys_);
    FrequentKeys::Entry* entry = reader.find(point_of(request), size);
    if (entry) entry->is_ready = true;
    EXPECT_LE(keys_.size(), keys_.room());
    return entry != nullptr;
  }

  bool use(const P256Request& request) { return FrequentKeys::Reader(keys_).find(request) != nullptr; }
  void pass_a_period() { credit(p256::kP256NewKeyRequest, 2 * kPeriod); }

  FrequentKeys keys_;
  Random random_{4};
  const P256Request first_ = new_key(), second_ = new_key(), third_ = new_key(), fourth_ = new_key();
  const P256Request first_compressed_ = compressed({"", first_}).request;
};

TEST_F(P256FrequentKeys, UsesInEitherFormEarnOneTable) {
  EXPECT_TRUE(credit(first_, kEarn - 1).empty());
  EXPECT_TRUE(credit(second_, kEarn - 1).empty());
  EXPECT_EQ(credit(first_compressed_, 20), std::vector{point_of(first_)});
  EXPECT_TRUE(admit(first_));
  EXPECT_TRUE(credit(first_, 20).empty());
}

TEST_F(P256FrequentKeys, NeitherAnInvalidKeyNorTheKeyThatTimesDevicesEarnsAnything) {
  P256Request off_the_curve = first_;
  off_the_curve.key_y[3] ^= 1;
  EXPECT_TRUE(credit(off_the_curve, 20).empty());
  engine::RequestBuffer known;
  p256::p256_verify().add_known_request(0, known);
  EXPECT_TRUE(credit(known[0].request_as<P256Request>(), 20).empty());
}

TEST_F(P256FrequentKeys, KeysAreComparedWhole) {
  admit(first_);
  EXPECT_TRUE(use(first_));
  EXPECT_TRUE(use(first_compressed_));
  for (std::size_t byte = 0; byte < 64; ++byte) {
    P256Request other = first_;
    (byte < 32 ? other.key_x : other.key_y).at(byte % 32) ^= 2;
    EXPECT_FALSE(p256::has_key(other, point_of(first_)) || use(other)) << byte;
  }
  for (const std::uint32_t form : {0, 1, 2, 3, 5, 6, 7}) {
    P256Request other = first_;
    other.key_form = p256::P256KeyForm{form};
    EXPECT_EQ(p256::has_key(other, point_of(first_)), other.key_form == first_compressed_.key_form) << form;
  }
}

TEST_F(P256FrequentKeys, OnlyAnIdleFirstTableGivesWay) {
  EXPECT_TRUE(admit(first_) && admit(second_) && admit(third_));
  EXPECT_FALSE(admit(fourth_));
  pass_a_period();
  EXPECT_TRUE(use(first_) && use(third_));
  EXPECT_TRUE(admit(fourth_));
  EXPECT_TRUE(use(first_) && use(third_));
  EXPECT_FALSE(use(second_) || admit(second_));
}

TEST_F(P256FrequentKeys, ABusyWideTableGivesWayToAFirstOneButNotTheOtherWayRound) {
  EXPECT_TRUE(admit(first_) && admit(first_, 2));
  EXPECT_TRUE(admit(second_));
  EXPECT_TRUE(use(first_));
  EXPECT_FALSE(admit(first_, 2));
}

TEST_F(P256FrequentKeys, AnEvictedTableKeepsItsRoomUntilItsReadersLeave) {
  EXPECT_TRUE(admit(first_) && admit(second_) && admit(third_));
  std::optional<FrequentKeys::Reader> reader(keys_);
  const FrequentKeys::Entry* held = reader->find(first_);
  pass_a_period();
  EXPECT_TRUE(use(second_) && use(third_));
  for (int attempt = 0; attempt < 5; ++attempt) EXPECT_FALSE(admit(fourth_));
  EXPECT_FALSE(use(first_));
  EXPECT_EQ(held->key, point_of(first_));
  reader.reset();
  EXPECT_TRUE(admit(fourth_) && use(second_) && use(third_));
}

TEST_F(P256FrequentKeys, RoomThatWasClearedForAWideTableIsKeptForIt) {
  EXPECT_TRUE(admit(first_) && admit(second_) && admit(third_));
  pass_a_period();
  std::optional<FrequentKeys::Reader> reader(keys_);
  EXPECT_FALSE(admit(first_, 2));
  reader.reset();
  EXPECT_TRUE(admit(fourth_));
  EXPECT_EQ(keys_.size(), 1);
  EXPECT_TRUE(admit(first_, 2) && use(fourth_));
}

TEST_F(P256FrequentKeys, RoomIsNotKeptFromAFirstTableWhenNoTableIsIdle) {
  EXPECT_TRUE(admit(first_) && admit(second_));
  EXPECT_FALSE(admit(first_, 2));
  EXPECT_TRUE(admit(third_) && use(first_) && use(second_));
}

TEST_F(P256FrequentKeys, TheWidestTableIsFoundWhicheverIsNewer) {
  EXPECT_TRUE(admit(first_, 2) && admit(first_));
  const FrequentKeys::Reader reader(keys_);
  EXPECT_EQ(reader.find(first_), reader.find(point_of(first_), 2));
}

// A wide table gives way only once all the others have been seen to be busy.
TEST(P256ManyTables, AreSearchedAFewAtATime) {
  constexpr std::size_t kTables = 10'000;
  const auto keys = std::make_unique<FrequentKeys>();
  keys->set_limits({.room = kTables + 5, .first_size = 1, .earn = 1, .period = 1'000'000});
  const auto admit = [&](std::size_t number, std::size_t size) {
    PublicKey key = {};
    std::memcpy(key.x.data(), &number, sizeof number);
    keys->admit(key, size, [&] { return std::make_unique<FrequentKeys::Entry>(key); });
    return FrequentKeys::Reader(*keys).find(key, size) != nullptr;
  };
  for (std::size_t i = 0; i < kTables; ++i) ASSERT_TRUE(admit(i, 1));
  ASSERT_TRUE(admit(0, 2) && admit(1, 3));
  std::size_t refusals = 0;
  while (!admit(kTables, 1)) ASSERT_LT(++refusals, 100);
  EXPECT_GE(refusals, kTables / 1000);
  EXPECT_EQ(keys->size(), kTables + 1 + 3);
}

TEST_F(P256FrequentKeys, TheChildOfAForkIsNotHeldUpByItsParentsReadersOrWriter) {
  EXPECT_TRUE(admit(first_) && admit(second_));
  pass_a_period();
  std::latch is_inside(1), may_leave(1);
  const std::jthread other([&] {
    const FrequentKeys::Reader reader(keys_);
    keys_.admit(point_of(third_), 1, [&] {
      is_inside.count_down();
      may_leave.wait();
      return std::make_unique<FrequentKeys::Entry>(point_of(third_));
    });
  });
  is_inside.wait();
  EXPECT_FALSE(admit(fourth_));
  const pid_t child = fork();
  if (child == 0) _exit(use(first_) && admit(third_) && admit(fourth_) ? 0 : 1);
  may_leave.count_down();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(P256UseCounts, AKeyIsCountedThroughAFloodOfOthersWhichEarnNothing) {
  const auto counts = std::make_unique<p256::UseCounts>();
  Random random(5);
  for (int gone = 0; gone < 20'000; ++gone) {
    const std::uint64_t key = random();
    for (int use = 0; use < 5; ++use) counts->add(key);
  }
  const std::uint64_t frequent = random();
  unsigned count = 0, most_of_others = 0;
  for (unsigned use = 0; use < p256::kUsesThatEarnATable * 5 / 4; ++use) {
    count = counts->add(frequent);
    for (int other = 0; other < 200; ++other) most_of_others = std::max(most_of_others, counts->add(random()));
  }
  EXPECT_GE(count, p256::kUsesThatEarnATable);
  EXPECT_LT(most_of_others, p256::kUsesThatEarnATable);
}

}  // namespace
}  // namespace convoy::test
