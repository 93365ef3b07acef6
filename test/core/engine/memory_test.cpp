// The engine with each of its allocations failed in turn, on whichever thread makes it.
#include <gtest/gtest.h>

#include <cstdlib>
#include <new>
#include <thread>

#include "test/core/engine/fakes.h"

namespace {

std::atomic<long> allocations_before_failure{-1};
std::atomic<bool> do_workers_stay_short{false};
thread_local bool is_spared = false;  // The test's own allocations are.

}  // namespace

void* operator new(std::size_t size) {
  const long left = is_spared ? 1 : allocations_before_failure--;
  void* memory = left == 0 || (left < 0 && do_workers_stay_short) ? nullptr : std::malloc(size);
  return memory ? memory : throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace convoy::test {
namespace {

void square_or_run_short(Rig& rig, std::size_t count) {
  is_spared = true;
  Squares task(3, count);
  is_spared = false;
  try {
    count == 1 ? rig.engine.run(rig.workload, task) : rig.engine.run_array(rig.workload, task, count);
    is_spared = true;
    EXPECT_TRUE(task.are_right());
  } catch (const std::bad_alloc&) {
    is_spared = true;
  }
}

TEST(Memory, ShortageEndsNoProcessAndLeavesNoCallerWaiting) {
  is_spared = true;
  std::size_t failures = 0;
  for (long spared = 0; failures == static_cast<std::size_t>(spared); ++spared) {
    Rig rig;
    rig.device->capacity = 2;
    std::atomic<bool> may_start = false;
    std::vector<std::jthread> callers;
    for (const std::size_t count : {1, 1, 1, 5}) {
      callers.emplace_back([&, count] {
        may_start.wait(false);
        square_or_run_short(rig, count);
      });
    }
    allocations_before_failure = spared;
    may_start = true;
    may_start.notify_all();
    callers.clear();
    failures += allocations_before_failure.exchange(-1) < 0 ? 1 : 0;
    EXPECT_TRUE(rig.comes_back()) << spared;
  }
  EXPECT_GT(failures, 30U);
}

TEST(Memory, LoneCallsAndShortArraysAllocateNothing) {
  is_spared = true;
  const SquareWorkload workload(20e-6);
  const FakeLanes lanes({{1, 3}, {8, 9}});
  engine::Engine engine(test_options(), {.vector_codes = {&lanes}, .vector_route = 1});
  struct UntimedSquares final : Squares {
    using Squares::Squares;
    bool was_typical(std::size_t /*index*/) const override { return false; }
  };
  for (std::size_t call = 0; call < 600; ++call) {
    const std::size_t count = call % 3 == 2 ? 5 : 1;
    UntimedSquares task(call, count);
    allocations_before_failure = 1000;
    is_spared = call < 100;
    call % 3 == 0 ? engine.run(workload, task) : engine.run_array(workload, task, count);
    is_spared = true;
    ASSERT_EQ(allocations_before_failure.exchange(-1), 1000) << call;
    ASSERT_TRUE(task.are_right());
  }
  EXPECT_GT(counter_of(engine, "square.vector"), 1300U);
}

// The shortage lasts, and covers a device's start, a batch that fails, one that the watchdog gives up on, and the end.
TEST(Memory, LastingShortageOnWorkersAndTheWatchdogLeavesTheCpuToAnswer) {
  is_spared = true;
  long spared = 0;
  for (bool has_run_short = true; has_run_short; ++spared) {
    allocations_before_failure = spared;
    do_workers_stay_short = true;
    {
      engine::Options options = test_options(1);
      options.deadline = 0.02;
      Rig rig(options);
      Rig hanging(options);
      EXPECT_TRUE(rig.square(2)) << spared;
      rig.device->failing_batches = 1;
      EXPECT_TRUE(rig.square(3)) << spared;
      EXPECT_TRUE(hanging.square(4)) << spared;
      hanging.device->batch.shut();
      EXPECT_TRUE(hanging.square(5)) << spared;
      EXPECT_GE(hanging["square.cpu"], 1U) << spared;
    }
    do_workers_stay_short = false;
    has_run_short = allocations_before_failure.exchange(-1) < 0;
  }
  EXPECT_GT(spared, 20);
}

}  // namespace
}  // namespace convoy::test
