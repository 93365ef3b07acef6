// The engine with ASYNC jobs as callers, and applications that treat their jobs in every way that OpenSSL allows.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "test/core/engine/fakes.h"
#include "test/support/callers.h"

namespace convoy::test {
namespace {

// The parameter is whether a thread's jobs share a descriptor.
class Jobs : public testing::TestWithParam<bool> {
 protected:
  static engine::Options options(std::size_t crossover = 1) {
    engine::Options chosen = test_options(crossover);
    chosen.share_descriptor = GetParam();
    return chosen;
  }

  Job squaring(std::uint64_t number) {
    return Job([this, number] { EXPECT_TRUE(rig.square(number)); });
  }

  Rig rig{options()};
};

INSTANTIATE_TEST_SUITE_P(Descriptor, Jobs, testing::Bool(),
                         [](const auto& shared) { return shared.param ? "Shared" : "PerJob"; });

TEST_P(Jobs, ThousandOnOneThreadEachGetTheirOwnAnswer) {
  in_jobs(20'000, [&](std::size_t i) { EXPECT_TRUE(rig.square(i)); });
  EXPECT_EQ(rig["square.fake"], 20'000U);
  EXPECT_EQ(rig["square.cpu"], 0U);
}

TEST_P(Jobs, HiddenJobsAreFoundByPausingToLook) {
  engine::Options patient = options(50);
  patient.max_wait = 0.05;  // So that 50 can join even under a sanitizer.
  Rig gathering(patient);
  const engine::Seconds end = engine::now() + 30;
  in_jobs(100, [&](std::size_t i) {
    while (gathering["square.fake"] == 0 && engine::now() < end) EXPECT_TRUE(gathering.square(i));
  });
  EXPECT_GE(gathering.device->largest_batch, 50U);
}

TEST_P(Jobs, BatchBelowTheCrossoverIsHandedBack) {
  Rig gathering(options(3));
  ASSERT_TRUE(eventually([&] {
    in_jobs(3, [&](std::size_t i) { EXPECT_TRUE(gathering.square(i)); });
    return gathering["square.fake"] > 0;
  }));
  const std::uint64_t offloaded = gathering["square.fake"];
  const std::uint64_t below = gathering["cpu_because.below_crossover"];
  in_jobs(2, [&](std::size_t i) { EXPECT_TRUE(gathering.square(i)); });
  EXPECT_EQ(gathering["square.fake"], offloaded);
  EXPECT_EQ(gathering["cpu_because.below_crossover"], below + 2);
}

TEST_P(Jobs, DescriptorIsReadableOnlyWhileAnAnswerWaits) {
  rig.device->batch.shut();
  Job job = squaring(7);
  ASSERT_FALSE(job.step());
  EXPECT_FALSE(job.is_ready());
  rig.device->batch.open();
  EXPECT_TRUE(eventually([&] { return job.is_ready(); }));
  EXPECT_TRUE(job.step());
  EXPECT_FALSE(job.is_ready());
  EXPECT_EQ(rig["square.fake"], 1U);
}

TEST_P(Jobs, JobThatIsResumedEarlyPausesAgain) {
  rig.device->batch.shut();
  Job job = squaring(7);
  for (int i = 0; i < 200; ++i) ASSERT_FALSE(job.step());
  rig.device->batch.open();
  while (!job.step()) {
  }
  EXPECT_FALSE(job.is_ready());
  EXPECT_EQ(rig["square.fake"], 1U);
}

TEST_P(Jobs, CallbackIsUsedInsteadOfTheDescriptor) {
  std::atomic<int> callbacks = 0;
  Job job = squaring(7);
  ASYNC_WAIT_CTX_set_callback(
      job.context(), [](void* count) { return ++*static_cast<std::atomic<int>*>(count); }, &callbacks);
  rig.device->batch.shut();
  ASSERT_FALSE(job.step());
  rig.device->batch.open();
  EXPECT_EQ(ASYNC_WAIT_CTX_get_status(job.context()), ASYNC_STATUS_OK);
  ASSERT_TRUE(eventually([&] { return callbacks == 1; }));
  EXPECT_FALSE(job.is_ready());
  EXPECT_TRUE(job.step());
  EXPECT_EQ(rig["square.fake"], 1U);
}

TEST_P(Jobs, BlockedPauseStillGetsItsAnswer) {
  Job job([&] {
    ASYNC_block_pause();
    EXPECT_TRUE(rig.square(7));
    ASYNC_unblock_pause();
  });
  EXPECT_TRUE(job.step());
  EXPECT_EQ(rig["square.fake"], 1U);
  EXPECT_EQ(job.descriptor(), -1);
}

// The device answers some calls before they wait, and the others while they do.
TEST_P(Jobs, BlockedPauseGetsNoCallback) {
  constexpr int kCalls = 50;
  std::atomic<int> callbacks = 0;
  Job job([&] {
    ASYNC_block_pause();
    for (int i = 0; i < kCalls; ++i) EXPECT_TRUE(rig.square(i));
    ASYNC_unblock_pause();
  });
  ASYNC_WAIT_CTX_set_callback(
      job.context(), [](void* count) { return ++*static_cast<std::atomic<int>*>(count); }, &callbacks);
  EXPECT_TRUE(job.step());
  EXPECT_EQ(rig["square.fake"], kCalls);
  // OpenSSL does not say whether a pause will be real, so an answer in the instant of asking for one is called back.
  EXPECT_LE(callbacks, 2);
}

struct SquaresUnderALock : Squares {
  using Squares::Squares;
  bool may_pause() const override { return false; }
};

// Whether the call's job ran to its end in one step, with the right answer and no descriptor.
bool ends_without_pausing(Rig& rig, Squares&& task) {
  Job job([&] { rig.engine.run(rig.workload, task); });
  const bool has_ended = job.step();
  if (!has_ended) job.finish();
  return has_ended && task.are_right() && job.descriptor() == -1;
}

TEST_P(Jobs, CallThatMayNotPauseIsComputedAtOnceWhileOthersWaitForTheDevice) {
  Rig gathering(options(2));
  ASSERT_TRUE(eventually([&] {
    in_jobs(4, [&](std::size_t i) { EXPECT_TRUE(gathering.square(i)); });
    return gathering["square.fake"] > 0;
  }));
  gathering.device->batch.shut();
  Job waiting([&] { EXPECT_TRUE(gathering.square(3)); });
  waiting.step();
  const std::uint64_t before = gathering["square.cpu"];
  for (std::uint64_t i = 0; i < 100; ++i) EXPECT_TRUE(ends_without_pausing(gathering, SquaresUnderALock(i)));
  EXPECT_EQ(gathering["square.cpu"], before + 100);
  gathering.device->batch.open();
  if (!waiting.is_finished()) waiting.finish();
}

TEST_P(Jobs, CallThatMayNotPauseWaitsAsAThreadWhereEveryCallIsOffloaded) {
  EXPECT_TRUE(ends_without_pausing(rig, SquaresUnderALock(7)));
  EXPECT_EQ(rig["square.fake"], 1U);
}

TEST_P(Jobs, PausingOptionOverrulesTheTask) {
  engine::Options chosen = options();
  chosen.pausing = engine::Pausing::kNever;
  Rig never(chosen);
  EXPECT_TRUE(ends_without_pausing(never, Squares(7)));
  EXPECT_EQ(never["square.fake"], 1U);

  chosen.pausing = engine::Pausing::kAlways;
  Rig always(chosen);
  EXPECT_FALSE(ends_without_pausing(always, SquaresUnderALock(7)));
  EXPECT_EQ(always["square.fake"], 1U);
}

TEST_P(Jobs, JobThatNeverPausesIsLeftWithNoDescriptor) {
  Job job = squaring(1ULL << 32);
  EXPECT_TRUE(job.step());
  EXPECT_EQ(rig["cpu_because.unsupported"], 1U);
  EXPECT_EQ(job.descriptor(), -1);
}

TEST_P(Jobs, SecondJobOnTheContextOfAPausedOneNeverGetsItsAnswer) {
  rig.device->batch.shut();
  Job first = squaring(7);
  ASSERT_FALSE(first.step());
  ASYNC_JOB* second = nullptr;
  Rig* argument = &rig;
  int is_right = 0;
  const auto square = [](void* pointer) -> int { return (*static_cast<Rig**>(pointer))->square(9); };
  EXPECT_EQ(ASYNC_start_job(&second, first.context(), &is_right, square, static_cast<void*>(&argument), sizeof(void*)),
            ASYNC_FINISH);
  EXPECT_TRUE(is_right);
  EXPECT_EQ(rig["cpu_because.no_resources"], 1U);
  rig.device->batch.open();
  first.finish();
}

TEST_P(Jobs, ExceptionLeavesNoKeyInTheContext) {
  struct Throwing : Squares {
    using Squares::Squares;
    bool encode(std::size_t /*index*/, engine::RequestBuffer& requests) override {
      requests.add(8, 8, key).request_as<std::uint64_t>() = 3;
      return true;
    }
    void decode(std::size_t /*index*/, const engine::Item& /*item*/) override { throw std::bad_alloc(); }
    std::shared_ptr<const engine::Key> key = std::make_shared<engine::Key>();
  } task(3);
  Job job([&] { EXPECT_THROW(rig.engine.run(rig.workload, task), std::bad_alloc); });
  job.finish();
  EXPECT_EQ(task.key.use_count(), 1);
}

TEST_P(Jobs, DescriptorIsClosedWithItsContext) {
  Job job = squaring(7);
  job.finish();
  const int descriptor = job.descriptor();
  job.free_context();
  EXPECT_TRUE(eventually([&] { return fcntl(descriptor, F_GETFD) == -1; }));
}

TEST_P(Jobs, AnswerIsNotWrittenToADescriptorThatTheProgramHasTakenOver) {
  rig.device->batch.shut();
  Job job = squaring(7);
  ASSERT_FALSE(job.step());
  std::array<int, 2> log{};
  ASSERT_EQ(pipe(log.data()), 0);
  const int number = dup2(log[1], job.descriptor());
  rig.device->batch.open();
  EXPECT_TRUE(eventually([&] { return job.step(); }));
  job.step();  // Starts again, and is woken through a new descriptor.
  job.finish();
  job.free_context();
  EXPECT_EQ(rig["square.fake"], 2U);
  EXPECT_FALSE(is_readable(log[0]));
  for (const int each : {number, log[0], log[1]}) EXPECT_EQ(close(each), 0);
}

TEST_P(Jobs, JobCallsAgainWhileItsHungBatchIsStillOut) {
  engine::Options impatient = options();
  impatient.deadline = 0.2;
  Rig hanging(impatient);
  ASSERT_TRUE(hanging.comes_back());
  hanging.device->batch.shut();
  Job job([&] {
    EXPECT_TRUE(hanging.square(3));
    EXPECT_GE(hanging["cpu_because.fault"], 1U);
    hanging.device->batch.open();
    EXPECT_TRUE(hanging.comes_back());
  });
  job.finish();
}

}  // namespace
}  // namespace convoy::test
