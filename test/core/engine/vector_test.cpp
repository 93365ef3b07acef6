// Batches that callers compute themselves, in vector code that misbehaves on request.
#include <gtest/gtest.h>
#include <poll.h>

#include <list>
#include <thread>

#include "test/core/engine/fakes.h"

namespace convoy::test {
namespace {

struct FakeLanes final : engine::VectorCode {
  std::string name() const override { return "fake lanes"; }
  std::vector<Speed> speeds(const engine::Workload& /*workload*/) const override { return {{4, 2.5}, {8, 3}}; }
  void run(const engine::Workload& /*workload*/, std::span<engine::Item> items) const override {
    gate.pass();
    if (is_short_of_memory) throw std::bad_alloc();
    if (fails) throw std::runtime_error("a result failed its check");
    if (items.size() > largest_batch) largest_batch = items.size();
    square_items(items);
    for (engine::Item& item : items) {
      item.declined = declines_odd && item.request_as<std::uint64_t>() % 2 == 1;
      if (is_wrong || item.declined) ++item.result_as<std::uint64_t>();
    }
  }

  mutable Gate gate;
  mutable std::atomic<std::size_t> largest_batch{0};
  std::atomic<bool> is_wrong{false}, fails{false}, is_short_of_memory{false}, declines_odd{false};
};

// The parameter is whether a thread's jobs share a descriptor.
class VectorBatches : public testing::TestWithParam<bool> {
 protected:
  static engine::Options options() {
    engine::Options chosen = test_options(1);
    chosen.share_descriptor = GetParam();
    return chosen;
  }

  void square(std::uint64_t first, std::size_t count = 1) {
    Squares task(first, count);
    count == 1 ? engine.run(workload, task) : engine.run_array(workload, task, count);
    EXPECT_TRUE(task.are_right());
  }
  void square_every_way(std::size_t each) {
    in_jobs(
        each, [&](std::size_t i) { square(i); }, 20);
    in_threads(
        each, [&](std::size_t i) { square(i); }, 20);
    square(0, each);
  }
  std::uint64_t counted(const std::string& name) const { return counter_of(engine, name); }

  // Returns jobs that are paused in the queue, short of a full batch.
  std::list<Job> gathered_jobs(std::size_t count) {
    std::list<Job> jobs;
    EXPECT_TRUE(eventually([&] {
      for (Job& job : jobs) job.finish();
      jobs.clear();
      in_jobs(16, [&](std::size_t i) { square(i); });
      for (std::size_t i = 0; i < count; ++i) jobs.emplace_back([this, i] { square(i); }).step();
      return std::ranges::none_of(jobs, &Job::is_finished);
    }));
    return jobs;
  }

  const SquareWorkload workload{50e-6};
  FakeLanes lanes;
  engine::Engine engine{options(), {.vector_codes = {&lanes}, .vector_route = 1}};
};

INSTANTIATE_TEST_SUITE_P(Descriptor, VectorBatches, testing::Bool(),
                         [](const auto& shared) { return shared.param ? "Shared" : "PerJob"; });

TEST_P(VectorBatches, JobsThreadsAndArraysEachGetTheirOwnAnswers) {
  square_every_way(5000);
  EXPECT_EQ(counted("square.vector"), 15'000U);
  EXPECT_EQ(counted("square.cpu"), 0U);
}

TEST_P(VectorBatches, JobsOfOneThreadFillBatches) {
  in_jobs(
      1000, [&](std::size_t i) { square(i); }, 64);
  EXPECT_EQ(counted("square.vector"), 1000U);
  EXPECT_EQ(lanes.largest_batch, 8U);
}

TEST_P(VectorBatches, JobsOfSeveralThreadsMayShareBatches) {
  in_threads(4, [&](std::size_t) {
    in_jobs(
        5000, [&](std::size_t i) { square(i); }, 7);
  });
  EXPECT_EQ(counted("square.vector"), 20'000U);
}

TEST_P(VectorBatches, JobWhoseBatchAnotherThreadIsComputingWaitsForIt) {
  std::list<Job> jobs = gathered_jobs(1);
  const std::uint64_t before = counted("square.vector");
  lanes.gate.shut();
  std::jthread others([&] { in_jobs(7, [&](std::size_t i) { square(i); }); });
  lanes.gate.wait_for(1);
  EXPECT_FALSE(jobs.front().step());
  pollfd polled{jobs.front().descriptor(), POLLIN, 0};
  EXPECT_EQ(poll(&polled, 1, 0), 0);
  lanes.gate.open();
  jobs.front().finish();
  others.join();
  EXPECT_EQ(counted("square.vector"), before + 8);
}

TEST_P(VectorBatches, JobThatIsNeverResumedHoldsUpNobody) {
  std::list<Job> jobs = gathered_jobs(3);
  const std::uint64_t before = counted("square.vector");
  jobs.back().finish();
  EXPECT_EQ(counted("square.vector"), before + 1);
  for (Job& job : jobs) job.finish();
}

TEST_P(VectorBatches, BlockedPauseStillGetsItsAnswer) {
  std::list<Job> jobs = gathered_jobs(1);
  Job blocked([&] {
    ASYNC_block_pause();
    square(7);
    ASYNC_unblock_pause();
  });
  EXPECT_TRUE(blocked.step());
  EXPECT_EQ(blocked.descriptor(), -1);
  jobs.front().finish();
  EXPECT_EQ(counted("square.cpu"), 0U);
}

TEST_P(VectorBatches, DeclinedItemsAloneGoToTheDefaultProvider) {
  lanes.declines_odd = true;
  square_every_way(100);
  EXPECT_EQ(counted("square.vector"), 150U);
  EXPECT_EQ(counted("cpu_because.confirmation"), 150U);
}

TEST_P(VectorBatches, CodeThatFailsItsSelfTestGetsNoBatch) {
  lanes.is_wrong = true;
  square_every_way(100);
  EXPECT_EQ(counted("cpu_because.fault"), 300U);
  EXPECT_EQ(counted("square.batches"), 0U);
}

TEST_P(VectorBatches, CodeThatFailsOnceIsNeverUsedAgain) {
  square(2);
  lanes.fails = true;
  square(3);
  lanes.fails = false;
  square_every_way(100);
  EXPECT_EQ(counted("square.vector"), 1U);
  EXPECT_EQ(counted("cpu_because.fault"), 301U);
  EXPECT_EQ(counted("device_faults"), 1U);
}

TEST_P(VectorBatches, ShortageOfMemoryIsAnsweredByTheDefaultProviderAndPasses) {
  lanes.is_short_of_memory = true;
  square_every_way(100);
  EXPECT_EQ(counted("cpu_because.no_resources"), 300U);
  lanes.is_short_of_memory = false;
  square_every_way(100);
  EXPECT_EQ(counted("square.vector"), 300U);
}

}  // namespace
}  // namespace convoy::test
