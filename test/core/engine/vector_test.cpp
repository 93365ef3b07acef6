// Batches that callers compute themselves, in vector code that misbehaves on request.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <list>
#include <thread>

#include "test/core/engine/fakes.h"

namespace convoy::test {
namespace {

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

// A batch saves 5 us on each of these calls, which pays for a pause but not for a descriptor as well.
TEST(CheapCalls, GatherOnlyInWaitContextsThatLast) {
  const SquareWorkload workload(48e-6);
  const FakeLanes lanes({{1, 8}, {8, 48}});
  engine::Engine engine(test_options(1), {.vector_codes = {&lanes}, .vector_route = 1});
  const auto square = [&](std::size_t number) {
    Squares task(number);
    engine.run(workload, task);
    EXPECT_TRUE(task.are_right());
  };
  EXPECT_TRUE(eventually([&] {
    const std::uint64_t before = counter_of(engine, "square.batches");
    in_jobs(1000, square, 16);
    const bool have_gathered = counter_of(engine, "square.batches") < before + 500;
    Job fresh([&] { square(3); });
    const bool has_paused = !fresh.step();
    fresh.finish();
    return have_gathered && !has_paused;
  }));
  EXPECT_EQ(counter_of(engine, "square.cpu"), 0U);
}

TEST_P(VectorBatches, JobsOfSeveralThreadsEachGetTheirOwnAnswers) {
  in_threads(4, [&](std::size_t) {
    in_jobs(
        5000, [&](std::size_t i) { square(i); }, 7);
  });
  EXPECT_EQ(counted("square.vector"), 20'000U);
}

// Among more than 64 threads, some share a queue for their jobs.
TEST_P(VectorBatches, JobWhoseBatchIsHeldUpOnAnotherThreadComputesItsOwnAnswer) {
  for (unsigned last = 0; last % 64 != (thread_ordinal() + 63) % 64 || last == 0;) {
    std::thread([&] { last = thread_ordinal(); }).join();
  }
  std::list<Job> jobs = gathered_jobs(1);
  const std::uint64_t before = counted("square.vector");
  lanes.traps_next_batch = true;
  std::jthread other([&] {
    while (lanes.traps_next_batch) in_jobs(16, [&](std::size_t i) { square(i); });
  });
  lanes.trap.wait_for(1);
  EXPECT_TRUE(jobs.front().step());
  EXPECT_GT(counted("square.vector"), before);
  lanes.trap.open();
}

TEST_P(VectorBatches, ThreadThatIsHeldUpInABatchHoldsUpNoOther) {
  constexpr std::size_t kThreads = 16;
  square(2);
  lanes.traps_next_batch = true;
  std::atomic<std::size_t> calls = 0, finished = 0;
  std::jthread callers([&] {
    in_threads(kThreads, [&](std::size_t first) {
      for (; lanes.traps_next_batch; ++calls) square(first);
      ++finished;
    });
  });
  EXPECT_TRUE(eventually([&] { return finished == kThreads - 1; }));
  lanes.trap.open();
  callers.join();
  EXPECT_EQ(counted("square.vector"), 1 + calls);
}

// As a daemon does that closes every descriptor and opens its own, either between calls or while a job is paused.
TEST_P(VectorBatches, DescriptorThatTheProgramHasTakenOverIsLeftAlone) {
  for (const bool is_paused : {false, true}) {
    std::list<Job> jobs = gathered_jobs(1);
    Job& job = jobs.front();
    if (!is_paused) job.finish();
    const int number = job.descriptor();
    std::array<int, 2> pair{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair.data()), 0);
    ASSERT_EQ(dup2(pair[0], number), number);
    std::array<char, 16> text{};
    ASSERT_EQ(write(pair[1], text.data(), 8), 8);

    if (!is_paused) {
      in_jobs(16, [&](std::size_t i) { square(i); });
      job.step();  // Starts again, with the same wait context.
    }
    while (!job.is_finished()) job.step();
    job.free_context();
    EXPECT_EQ(read(pair[1], text.data(), text.size()), -1) << "written to";
    EXPECT_EQ(read(number, text.data(), text.size()), 8) << "read from, or closed";
    for (const int each : {number, pair[0], pair[1]}) close(each);
  }
  EXPECT_EQ(counted("square.cpu"), 0U);
}

TEST_P(VectorBatches, DescriptorThatReusesTheNumberOfAClosedOneIsNotClosedInItsPlace) {
  std::list<Job> old = gathered_jobs(1);
  old.front().finish();
  const int number = old.front().descriptor();
  close(number);
  std::list<Job> jobs;
  while (jobs.empty() || (jobs.back().descriptor() < number && jobs.size() < 64)) {
    jobs.splice(jobs.end(), gathered_jobs(1));
  }
  old.clear();
  EXPECT_NE(fcntl(number, F_GETFD), -1);
  for (Job& job : jobs) job.finish();
}

TEST_P(VectorBatches, JobThatIsNeverResumedHoldsUpNobody) {
  std::list<Job> jobs = gathered_jobs(3);
  const std::uint64_t before = counted("square.vector");
  jobs.back().finish();
  EXPECT_EQ(counted("square.vector"), before + 1);
  for (Job& job : jobs) job.finish();
}

TEST_P(VectorBatches, JobThatIsNeverResumedDoesNotHideThatTheDescriptorWasTakenOver) {
  std::list<Job> forgotten = gathered_jobs(1);
  const int number = forgotten.front().descriptor();
  std::array<int, 2> log{};
  ASSERT_EQ(pipe(log.data()), 0);
  ASSERT_EQ(dup2(log[0], number), number);
  usleep(1000);
  Job job([&] { square(7); });
  if (!job.step()) {
    EXPECT_NE(job.descriptor(), number);
    job.step();
  }
  EXPECT_TRUE(forgotten.front().step());
  for (const int each : {number, log[0], log[1]}) EXPECT_EQ(close(each), 0);
  EXPECT_EQ(counted("square.cpu"), 0U);
}

TEST_P(VectorBatches, JobThatFinishesInTheChildOfAForkLeavesNoSecretThere) {
  static const SquareWorkload private_work({1, "square", 0, 50e-6, 16, true, true});
  struct Remembering final : Squares {
    using Squares::Squares;
    bool encode(std::size_t index, engine::RequestBuffer& requests) override {
      const bool is_encoded = Squares::encode(index, requests);
      request = &requests[0].request_as<std::uint64_t>();
      return is_encoded;
    }
    const std::uint64_t* request = nullptr;
  };
  std::optional<Remembering> task;
  Job job([&] { engine.run(private_work, task.emplace(7)); });
  ASSERT_TRUE(eventually([&] {
    in_jobs(16, [&](std::size_t i) {
      Squares other(i);
      engine.run(private_work, other);
    });
    if (!job.step() && !task->request) job.finish();  // It paused only to count the jobs.
    return !job.is_finished();
  }));
  ASSERT_EQ(*task->request, 7U);
  const pid_t child = fork();
  if (child == 0) std::_Exit(job.step() && task->are_right() && *task->request == 0 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  job.finish();
  EXPECT_EQ(counted("square.cpu"), 0U);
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

TEST_P(VectorBatches, WorkloadThatStaysOnTheCpuNeverLooksForADevice) {
  static const SquareWorkload private_work({0, "square", 0, 50e-6, 16, true, true});
  Rig rig;
  engine::Engine both(options(), {.finder = finder_of(rig.device), .vector_codes = {&lanes}, .vector_route = 1});
  in_jobs(100, [&](std::size_t i) {
    Squares task(i, i % 2 + 1);
    i % 2 == 0 ? both.run(private_work, task) : both.run_array(private_work, task, 2);
    EXPECT_TRUE(task.are_right());
  });
  EXPECT_EQ(counter_of(both, "square.vector"), 150U);
  EXPECT_EQ(rig.device->searches, 0U);
}

// With a measured crossover, and a default provider that is far slower than the vector code. The parameter is whether
// each call is an array of one.
class LoneCalls : public testing::TestWithParam<bool> {
 protected:
  struct Square final : Squares {
    using Squares::Squares;
    bool was_typical(std::size_t /*index*/) const override { return false; }  // So its guess stands.
  };

  void square(std::size_t calls) {
    for (std::size_t i = 0; i < calls; ++i) {
      Square task(i);
      GetParam() ? engine.run_array(workload, task, 1) : engine.run(workload, task);
      EXPECT_TRUE(task.are_right());
    }
  }

  const SquareWorkload workload{1};
  FakeLanes lanes{{{1, 3}, {8, 9}}};
  engine::Engine engine{test_options(), {.vector_codes = {&lanes}, .vector_route = 1}};
};

INSTANTIATE_TEST_SUITE_P(, LoneCalls, testing::Bool(), [](auto array) { return array.param ? "Arrays" : "Calls"; });

TEST_P(LoneCalls, FirstGoToTheDefaultProviderUntilTheSelfTestWouldPay) {
  square(16);
  EXPECT_EQ(counter_of(engine, "cpu_because.below_crossover"), 16U);
  EXPECT_EQ(lanes.largest_batch, 0U);
  square(1000);
  EXPECT_EQ(counter_of(engine, "square.vector"), 1000U);
}

TEST_P(LoneCalls, GoToTheDefaultProviderOnceTheCodeHasFailed) {
  square(116);
  lanes.fails = true;
  square(1);
  lanes.fails = false;
  square(99);
  EXPECT_EQ(counter_of(engine, "square.vector"), 100U);
  EXPECT_EQ(counter_of(engine, "cpu_because.fault"), 100U);
}

}  // namespace
}  // namespace convoy::test
