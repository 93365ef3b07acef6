// What keys keep between calls, and the limit on it.
#include <deque>

#include "core/base/table_memory.h"
#include "test/core/rsa/cpu/fixture.h"

namespace convoy::test {
namespace {

class RsaKeptConstants : public RsaCodeTest {
 protected:
  static constexpr unsigned kCallsToKeep = rsa::KeptConstants::kOffersToKeep;

  void TearDown() override {
    EXPECT_EQ(table_memory().bytes(), 0U);
    table_memory().set_limit(0);
  }

  Key new_key() { return {as_modulus(random_data(random_, 256), 2048), 3}; }

  void call(const Key& key, unsigned times, std::size_t side_by_side = 1) {
    Requests requests;
    for (std::size_t i = 0; i < side_by_side; ++i) requests.add_public(key, key.random(random_));
    while (times-- > 0) run(requests);
    requests.expect_right_answers();
  }
};

TEST_F(RsaKeptConstants, OnlyAFrequentKeyKeepsThemAndOnceForEachLayout) {
  table_memory().set_limit(1 << 20);
  const Key key = new_key(), other = new_key();
  call(key, kCallsToKeep - 1);
  EXPECT_EQ(table_memory().blocks(), 0U);
  call(key, 3 * kCallsToKeep);
  EXPECT_EQ(table_memory().blocks(), 1U);
  call(key, 3 * kCallsToKeep, 8);
  EXPECT_EQ(table_memory().blocks(), 2U);

  // A group of mixed keys neither uses nor keeps one key's.
  Requests mixed;
  for (int i = 0; i < 24; ++i) mixed.add_public(i == 7 || i == 16 ? other : key, Data{static_cast<std::uint8_t>(i), 7});
  for (unsigned time = 0; time < kCallsToKeep; ++time) run(mixed);
  mixed.expect_right_answers();
  EXPECT_EQ(table_memory().blocks(), 2U);
}

// CONVOY_TEST_KEYS asks for more. Each key has 640 bytes of the limit, which is about the default's for 100,000.
TEST_F(RsaKeptConstants, ManyKeysStayWithinTheLimitAndAreAllAnswered) {
  const std::size_t count = std::stoul(variable_or("CONVOY_TEST_KEYS", "200")), limit = 640 * count;
  table_memory().set_limit(limit);
  std::deque<Key> keys;
  while (keys.size() < count) call(keys.emplace_back(new_key()), kCallsToKeep + 1);
  EXPECT_GT(table_memory().bytes(), limit / 3);
  EXPECT_LE(table_memory().bytes(), limit / 2);

  // A key that found no room gets some once others have gone.
  keys.erase(keys.begin(), keys.end() - 1);
  EXPECT_EQ(table_memory().blocks(), 0U);
  call(keys.back(), kCallsToKeep + 1);
  EXPECT_EQ(table_memory().blocks(), 1U);
}

}  // namespace
}  // namespace convoy::test
