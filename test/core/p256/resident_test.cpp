// What key tables add to a process's resident memory, under CONVOY_TABLE_MEMORY=8.
#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <latch>
#include <semaphore>
#include <thread>

#include "convoy/p256.h"
#include "core/p256/table_policy.h"
#include "test/core/p256/signing.h"

namespace convoy::test {
namespace {

constexpr std::size_t kLimit = 8 << 20;

std::size_t resident_bytes() {
  std::size_t size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * getpagesize();
}

// Each core that is used keeps some working space, so the total would depend on the machine.
void stay_on_this_core() {
  cpu_set_t cores{};
  CPU_SET(sched_getcpu(), &cores);
  ASSERT_EQ(sched_setaffinity(0, sizeof cores, &cores), 0);
}

void verify(const P256Case& signer, std::size_t times) {
  const Data key = encoded_key(signer.request), signature = der_signature(signer.request);
  const std::vector<convoy_p256_item> items(
      times, {signer.request.digest.data(), 32, signature.data(), signature.size(), key.data(), key.size()});
  std::vector<convoy_status> results(times);
  EXPECT_EQ(convoy_p256_verify(CONVOY_SIGNATURE_DER, items.data(), times, results.data()), CONVOY_OK);
  EXPECT_EQ(results,
            std::vector(times, signer.verdict == p256::P256Verdict::kValid ? CONVOY_OK : CONVOY_BAD_SIGNATURE));
}

// Each thread's keys would fill the room, and the threads stay, so that none inherits another's arena.
TEST(P256Tables, StayWithinAQuarterMoreThanTheLimitThoughThreadsTakeTurns) {
  constexpr std::size_t kThreads = 12, kKeys = 160;
  stay_on_this_core();
  Random random(1);
  const P256Cases signers = p256_random_cases(random, kThreads * kKeys + 1);
  verify(signers.back(), 2 * p256::kUsesThatEarnATable);
  const std::size_t before = resident_bytes();

  std::binary_semaphore turn_is_over(0);
  std::latch all_are_over(1);
  std::vector<std::jthread> threads;
  for (std::size_t first = 0; first < kThreads * kKeys; first += kKeys) {
    threads.emplace_back([&, first] {
      for (std::size_t key = first; key < first + kKeys; ++key) verify(signers[key], p256::kUsesThatEarnATable + 4);
      turn_is_over.release();
      all_are_over.wait();
    });
    turn_is_over.acquire();
    EXPECT_LE(resident_bytes(), before + kLimit * 5 / 4);
  }
  EXPECT_GT(resident_bytes(), before + kLimit / 4) << "no tables were built";  // A wide one takes its pages slowly.
  all_are_over.count_down();
}

}  // namespace
}  // namespace convoy::test
