// The engine's real threads, with blocking callers: starting, gathering, and every way in which a device can fail.
#include <gtest/gtest.h>

#include <filesystem>
#include <thread>

#include "test/core/engine/fakes.h"
#include "test/support/callers.h"

namespace convoy::test {
namespace {

TEST(Engine, EachThreadGetsItsOwnAnswer) {
  Rig rig;
  in_threads(5000, [&](std::size_t i) { EXPECT_TRUE(rig.square(i)); });
  EXPECT_EQ(rig["square.fake"], 5000U);
  EXPECT_EQ(rig["square.cpu"], 0U);
  EXPECT_GT(rig.device->largest_batch, 1U);
}

TEST(Engine, LoneCallerStartsNoDevice) {
  Rig rig(test_options());
  for (int i = 0; i < 1000; ++i) ASSERT_TRUE(rig.square(i));
  EXPECT_EQ(rig["cpu_because.below_crossover"], 1000U);
  EXPECT_EQ(rig.device->searches, 0U);
}

TEST(Engine, MeasuredCrossoverFindsAQuickDeviceForJobsThreadsAndArrays) {
  struct SlowSquares final : Squares {
    using Squares::Squares;
    void compute(std::size_t index) override {
      for (const engine::Seconds end = engine::thread_cpu_time() + 200e-6; engine::thread_cpu_time() < end;) {
      }
      Squares::compute(index);
    }
  };
  for (const std::string way : {"jobs", "threads", "arrays"}) {
    Rig rig(test_options());
    const engine::Seconds end = engine::now() + 60;
    const auto keep_calling = [&](std::size_t first) {
      while (rig["square.fake"] < 2000 && engine::now() < end) {
        SlowSquares task(first, way == "arrays" ? 200 : 1);
        way == "arrays" ? rig.engine.run_array(rig.workload, task, 200) : rig.engine.run(rig.workload, task);
        EXPECT_TRUE(task.are_right());
      }
    };
    // A device starts only once the work takes a quarter of a core. On a busy machine, one thread may never get that.
    const auto in_many_jobs = [&](std::size_t) { in_jobs(32, keep_calling); };
    way == "jobs" ? in_threads(8, in_many_jobs) : in_threads(way == "threads" ? 64 : 8, keep_calling);
    EXPECT_GE(rig["square.fake"], 2000U) << way;
  }
}

TEST(Engine, CallersDoNotWaitForADeviceToStart) {
  Rig rig(test_options(2));
  rig.device->search.shut();
  in_jobs(8, [&](std::size_t i) { EXPECT_TRUE(rig.square(i)); });
  EXPECT_EQ(rig["cpu_because.starting"], 8U);
  rig.device->search.wait_for(1);
}

TEST(Engine, MissingDeviceIsNamedAsTheReason) {
  Rig rig;
  rig.device->is_absent = true;
  in_threads(10, [&](std::size_t i) { EXPECT_TRUE(rig.square(i)); });
  EXPECT_EQ(rig["cpu_because.no_device"], 10U);
  EXPECT_FALSE(rig.engine.has_spoiled_forks());
}

TEST(Engine, WhatADeviceCannotTakeIsUnsupported) {
  Rig rig;
  EXPECT_TRUE(rig.square(1ULL << 32));
  Rig without_kernel;
  without_kernel.device->capacity = 0;
  EXPECT_TRUE(without_kernel.square(3));
  EXPECT_EQ(rig["cpu_because.unsupported"], 1U);
  EXPECT_EQ(without_kernel["cpu_because.unsupported"], 1U);
  EXPECT_EQ(without_kernel.device->openings, 0U);
}

TEST(Engine, DisabledOperationNeverReachesADevice) {
  engine::Options options = test_options(1);
  options.enabled_operations = 0;
  Rig rig(options);
  EXPECT_TRUE(rig.square(3));
  EXPECT_EQ(rig["cpu_because.disabled"], 1U);
  EXPECT_EQ(rig.device->searches, 0U);
}

TEST(Engine, DeviceThatFailsItsSelfTestGetsNoBatch) {
  Rig rig;
  rig.device->is_wrong = true;
  in_threads(10, [&](std::size_t i) { EXPECT_TRUE(rig.square(i)); });
  EXPECT_EQ(rig["cpu_because.fault"], 10U);
  EXPECT_EQ(rig["square.batches"], 0U);
}

TEST(Engine, FailedBatchIsRedoneOnTheCpuAndTheDeviceComesBack) {
  Rig rig;
  ASSERT_TRUE(rig.square(2));
  rig.device->failing_batches = 1;
  EXPECT_TRUE(rig.square(3));
  EXPECT_EQ(rig["cpu_because.fault"], 1U);
  EXPECT_EQ(rig["device_faults"], 1U);
  EXPECT_TRUE(rig.comes_back());
  EXPECT_EQ(rig.device->openings, 2U);
}

TEST(Engine, BrokenDriverIsTriedAgain) {
  Rig rig;
  rig.device->failing_searches = 1;
  EXPECT_TRUE(rig.square(3));
  EXPECT_EQ(rig["cpu_because.fault"], 1U);
  EXPECT_TRUE(rig.comes_back());
}

TEST(Engine, DeviceIsNotRetriedAfterAFatalError) {
  Rig rig;
  ASSERT_TRUE(rig.square(2));
  rig.device->fails_fatally = true;
  for (int i = 0; i < 30; ++i, usleep(10'000)) ASSERT_TRUE(rig.square(i));
  EXPECT_EQ(rig["cpu_because.fault"], 30U);
  EXPECT_EQ(rig.device->openings, 1U);
}

TEST(Engine, HungBatchIsRedoneAndItsLateAnswerIgnored) {
  engine::Options options = test_options(1);
  options.deadline = 0.2;
  Rig rig(options);
  ASSERT_TRUE(rig.comes_back());
  const std::uint64_t answered = rig["square.fake"];
  rig.device->batch.shut();
  EXPECT_TRUE(rig.square(3));
  EXPECT_GE(rig["device_faults"], 1U);
  EXPECT_EQ(rig["square.fake"], answered);
  rig.device->batch.open();
  EXPECT_TRUE(rig.comes_back());
}

TEST(Engine, DriverThatHangsOnLoadingHoldsUpNeitherCallersNorExit) {
  engine::Options options = test_options(1);
  options.start_deadline = 0.05;
  Rig rig(options);
  rig.device->search.shut();
  EXPECT_TRUE(rig.square(3));
  EXPECT_EQ(rig["cpu_because.fault"], 1U);
  rig.engine.stop();
}

TEST(Engine, WhatDoesNotFitTheQueueRunsOnTheCpu) {
  Rig rig(test_options(1), 16 << 20);  // Room for four.
  rig.device->search.shut();
  std::jthread opener([&] {
    EXPECT_TRUE(eventually([&] { return rig["cpu_because.overloaded"] == 6; }));
    rig.device->search.open();
  });
  in_threads(10, [&](std::size_t i) { EXPECT_TRUE(rig.square(i)); });
  EXPECT_EQ(rig["square.fake"], 4U);
}

TEST(Engine, DeclinedItemIsAnsweredByTheCpu) {
  Rig rig;
  rig.device->declines_odd = true;
  in_threads(100, [&](std::size_t i) { EXPECT_TRUE(rig.square(i)); });
  EXPECT_EQ(rig["square.fake"], 50U);
  EXPECT_EQ(rig["cpu_because.confirmation"], 50U);
}

TEST(Engine, SeveralBatchesAreInFlightAtOnce) {
  Rig rig;
  rig.device->capacity = 1;
  ASSERT_TRUE(rig.square(2));
  rig.device->batch.shut();
  std::jthread opener([&] {
    rig.device->batch.wait_for(2);
    rig.device->batch.open();
  });
  in_threads(2, [&](std::size_t i) { EXPECT_TRUE(rig.square(i)); });
  EXPECT_EQ(rig["square.fake"], 3U);
}

TEST(Engine, DeadKeysAreWipedWithoutAnotherBatch) {
  Rig rig;
  ASSERT_TRUE(rig.square(2));
  rig.engine.forget_key(1);
  EXPECT_TRUE(eventually([&] { return rig.device->key_wipes == 1; }));
}

TEST(Engine, IdleDeviceIsClosedAndItsThreadsEndUntilItIsWantedAgain) {
  const auto threads = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
  engine::Options options = test_options(1);
  options.idle_limit = 0.05;
  Rig rig(options);
  std::thread([] {}).join();  // A sanitizer starts its own thread with the first.
  const auto before = threads();
  for (std::size_t round = 1; round <= 3; ++round) {
    ASSERT_TRUE(rig.square(round));
    EXPECT_EQ(rig["square.fake"], round);
    EXPECT_TRUE(eventually([&] { return rig.device->streams == 0 && threads() <= before; }));
  }
  EXPECT_EQ(rig.device->searches, 1U);
  EXPECT_EQ(rig.device->openings, 3U);
}

TEST(Engine, SelfTestUnderALoadLimitHoldsUpNoOtherWorkload) {
  engine::Options options = test_options(1);
  options.max_gpu_load = 0.5;
  static const SquareWorkload another(50e-6, 16, 1);
  Rig rig(options);
  ASSERT_TRUE(rig.square(2));
  rig.device->preparation.shut();
  std::jthread waiting([&] {
    Squares task(3);
    rig.engine.run(another, task);
  });
  rig.device->preparation.wait_for(1);
  EXPECT_TRUE(rig.square(4));
  EXPECT_EQ(rig["square.fake"], 2U);
  rig.device->preparation.open();
}

TEST(Counters, HaveRoomForAnyNumberOfOperationsAndRoutes) {
  std::vector<std::string> names;
  names.reserve(20);
  for (int i = 0; i < 20; ++i) names.push_back("n" + std::to_string(i));
  const std::vector<std::string_view> views(names.begin(), names.end());
  engine::Counters counters({.operation_names = views, .route_names = views});
  counters.count_calls(19, engine::Outcome::route(19), 5);
  counters.count_batch(18, engine::Outcome::route(19), 5);
  for (const auto& [name, value] : counters.read()) {
    EXPECT_EQ(value, name == "n19.n19" ? 5U : name == "n18.batches" ? 1U : 0U) << name;
  }
}

TEST(Engine, StoppingLosesNoCall) {
  Rig rig;
  std::jthread stopper([&] {
    EXPECT_TRUE(eventually([&] { return rig["square.fake"] > 100; }));
    rig.engine.stop();
  });
  std::atomic<std::uint64_t> calls = 0;
  in_threads(16, [&](std::size_t) {
    while (rig["square.cpu"] < 100) EXPECT_TRUE(rig.square(++calls));
  });
  EXPECT_EQ(rig["square.fake"] + rig["square.cpu"], calls);
}

}  // namespace
}  // namespace convoy::test
