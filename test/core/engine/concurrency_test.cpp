// The count of calls in flight, at made-up times.
#include "core/engine/concurrency.h"

#include <gtest/gtest.h>

#include <thread>

namespace convoy::test {
namespace {

std::size_t peak_after_a_call(engine::ConcurrencyEstimate& concurrency, engine::Seconds now) {
  concurrency.of_this_thread().arrive(1);
  concurrency.enter(now, true).leave();
  return concurrency.peak();
}

TEST(Concurrency, JobsThatAreNeverResumedAreForgottenAndMayStillLeave) {
  engine::ConcurrencyEstimate concurrency;
  std::vector<engine::FadingCount::Entry> jobs(64);
  for (auto& job : jobs) job = concurrency.enter(10.4, false);
  EXPECT_EQ(peak_after_a_call(concurrency, 10.6), 65U);
  EXPECT_EQ(peak_after_a_call(concurrency, 11.4), 1U);
  const auto later = concurrency.enter(11.4, false);
  for (const auto& job : jobs) job.leave();
  EXPECT_EQ(concurrency.in_flight(11.4), 1U);
  later.leave();
  EXPECT_EQ(concurrency.in_flight(11.4), 0U);
}

TEST(Concurrency, LoneCallOfAnotherThreadCountsUntilThatHasLongBeenStopped) {
  engine::ConcurrencyEstimate concurrency;
  EXPECT_EQ(peak_after_a_call(concurrency, 10), 1U);
  const auto* own = &concurrency.of_this_thread();
  const auto start_a_call = [&] { concurrency.of_this_thread().alone = &concurrency.of_this_thread() != own; };
  while (concurrency.threads() < 2) std::thread(start_a_call).join();
  EXPECT_EQ(peak_after_a_call(concurrency, 10.01), 2U);
  EXPECT_EQ(peak_after_a_call(concurrency, 11), 1U);
}

}  // namespace
}  // namespace convoy::test
