// The engine with each of its allocations failed in turn, on whichever thread makes it, and with a caller stopped at
// each.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <new>
#include <thread>

#include "test/core/engine/fakes.h"

namespace {

std::atomic<long> allocations_before_failure{-1};
std::atomic<bool> do_workers_stay_short{false};
thread_local bool is_spared = false;  // The test's own allocations are.

std::atomic<long> allocations_before_stop{-1};
std::atomic<bool> is_stopped{false};
thread_local bool may_be_stopped = false;

}  // namespace

void* operator new(std::size_t size) {
  if (may_be_stopped && allocations_before_stop-- == 0) {
    is_stopped = true;
    is_stopped.wait(true);
  }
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

void let_go() {
  is_stopped = false;
  is_stopped.notify_all();
}

// Some of the allocations are made under the queue's lock.
TEST(StoppedCaller, HoldsUpNoOtherThatGathersOnTheCpu) {
  const SquareWorkload workload(50e-6);
  const FakeLanes lanes;
  engine::Engine engine(test_options(2), {.vector_codes = {&lanes}, .vector_route = 1});
  std::array<std::atomic<std::uint64_t>, 3> calls{};
  std::array<std::jthread, 3> callers;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    callers[i] = std::jthread([&, i](const std::stop_token& end) {
      for (may_be_stopped = i == 0; !end.stop_requested(); ++calls[i]) {
        Squares task(calls[i] % 1000);
        engine.run(workload, task);
        EXPECT_TRUE(task.are_right());
      }
    });
  }
  ASSERT_TRUE(eventually([&] { return counter_of(engine, "square.vector") > 0; }));
  for (long allocations = 0; allocations < 50 && !HasFailure(); ++allocations) {
    allocations_before_stop = allocations;
    EXPECT_TRUE(eventually([] { return is_stopped.load(); }));
    const std::uint64_t goal = std::max(calls[1], calls[2]) + 2;
    EXPECT_TRUE(eventually([&] { return calls[1] > goal && calls[2] > goal; })) << allocations;
    let_go();
  }
}

// The first call starts the search under the pool's lock. A later one makes the queue grow under the queue's lock.
TEST(StoppedCaller, HoldsUpNeitherCallersOfADeviceNorExit) {
  engine::Options options = test_options(1);
  options.deadline = 0.02;
  for (const bool is_first : {true, false}) {
    long allocations = 0;
    for (bool was_stopped = true; was_stopped && !HasFailure(); ++allocations) {
      Rig rig(options);
      std::atomic<int> running = 0;
      std::vector<std::jthread> threads;
      const auto start = [&](const auto& body) {
        ++running;
        threads.emplace_back([&running, body] { body(), --running; });
      };
      const auto square = [&] { EXPECT_TRUE(rig.square(3)); };
      rig.device->search.shut();
      if (!is_first) {
        start(square);
        rig.device->search.wait_for(1);
      }
      allocations_before_stop = allocations;
      start([&] { may_be_stopped = true, square(); });
      for (int tries = 0; tries < 50 && !is_stopped; ++tries) usleep(1000);
      rig.device->search.open();
      EXPECT_TRUE(eventually([&] { return is_stopped || running == 0; }));
      was_stopped = is_stopped;
      start(square);
      start([&] { square_or_run_short(rig, 5); });
      EXPECT_TRUE(eventually([&] { return running == (was_stopped ? 1 : 0); })) << allocations;
      start([&] { rig.engine.stop(); });
      EXPECT_TRUE(eventually([&] { return running == (was_stopped ? 1 : 0); })) << allocations;
      let_go();
    }
    EXPECT_GT(allocations, 4);
  }
  allocations_before_stop = -1;
}

// The job's call is queued first. The thread is then stopped as it makes the queue grow, and the workers wait for it.
TEST(StoppedCaller, HoldsUpNoJobThatIsAlreadyQueued) {
  engine::Options options = test_options(1);
  options.deadline = 0.02;
  std::uint64_t given_up = 0;
  for (const bool shares_descriptor : {false, true}) {
    options.share_descriptor = shares_descriptor;
    bool was_stopped = true;
    for (long allocations = 0; was_stopped && !HasFailure(); ++allocations) {
      Rig rig(options);
      rig.device->search.shut();
      Job job([&] { EXPECT_TRUE(rig.square(7)); });
      ASSERT_FALSE(job.step());
      rig.device->search.wait_for(1);

      std::atomic<bool> has_ended = false;
      allocations_before_stop = allocations;
      std::jthread caller([&] {
        may_be_stopped = true;
        EXPECT_TRUE(rig.square(3));
        has_ended = true;
      });
      for (int tries = 0; tries < 50 && !is_stopped; ++tries) usleep(1000);
      rig.device->search.open();
      EXPECT_TRUE(eventually([&] { return is_stopped || has_ended; }));
      was_stopped = is_stopped;
      EXPECT_TRUE(eventually([&] { return job.is_ready(); })) << allocations;
      EXPECT_TRUE(job.step());
      given_up += rig["cpu_because.overloaded"];

      // The wake that comes too late must leave no signal behind.
      let_go();
      caller.join();
      EXPECT_TRUE(rig.comes_back());
      EXPECT_TRUE(eventually([&] { return !job.is_ready(); }));
    }
  }
  allocations_before_stop = -1;
  EXPECT_GE(given_up, 2U);
}

// The thread is stopped as it starts the search for devices, perhaps before there is a watchdog.
TEST(StoppedCaller, HoldsUpNoJobThatComesAsItStartsTheWorkers) {
  engine::Options options = test_options(1);
  options.deadline = 0.02;
  long allocations = 0;
  for (bool was_stopped = true; was_stopped && !HasFailure(); ++allocations) {
    Rig rig(options);
    std::atomic<bool> has_ended = false;
    allocations_before_stop = allocations;
    const std::jthread caller([&] {
      may_be_stopped = true;
      EXPECT_TRUE(rig.square(3));
      has_ended = true;
    });
    EXPECT_TRUE(eventually([&] { return is_stopped || has_ended; }));
    was_stopped = is_stopped;
    Job job([&] { EXPECT_TRUE(rig.square(7)); });
    EXPECT_TRUE(job.step() || (eventually([&] { return job.is_ready(); }) && job.step())) << allocations;
    let_go();
    EXPECT_TRUE(rig.comes_back());
  }
  allocations_before_stop = -1;
  EXPECT_GT(allocations, 4);
}

}  // namespace
}  // namespace convoy::test
