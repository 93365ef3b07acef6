// The engine with each of its allocations failed in turn, on whichever thread makes it.
#include <gtest/gtest.h>

#include <cstdlib>
#include <new>
#include <thread>

#include "test/batch/fakes.h"

namespace {

std::atomic<long> allocations_before_failure{-1};
thread_local bool is_spared = false;  // The test's own allocations are.

}  // namespace

void* operator new(std::size_t size) {
  void* memory = !is_spared && allocations_before_failure-- == 0 ? nullptr : std::malloc(size);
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

}  // namespace
}  // namespace convoy::test
