// The engine with arrays.
#include <gtest/gtest.h>

#include <chrono>
#include <set>
#include <thread>

#include "test/core/engine/fakes.h"
#include "test/support/callers.h"

namespace convoy::test {
namespace {

bool square_array(Rig& rig, std::size_t count, std::uint64_t first = 1) {
  Squares task(first, count);
  rig.engine.run_array(rig.workload, task, count);
  return task.are_right();
}

TEST(Arrays, EveryLengthIsAnsweredOnceInBatchesThatFit) {
  Rig rig;
  rig.device->capacity = 100;
  std::size_t total = 0;
  for (const std::size_t count : {0, 1, 2, 99, 100, 101, 5000, 100'000}) {
    EXPECT_TRUE(square_array(rig, count)) << count;
    total += count;
  }
  EXPECT_EQ(rig["square.fake"], total);
  EXPECT_EQ(rig.device->largest_batch, 100U);
}

TEST(Arrays, ArrayLongerThanTheQueueIsOffloadedWhole) {
  Rig rig(test_options(1), 1 << 20);  // Room for 64.
  EXPECT_TRUE(square_array(rig, 5000));
  EXPECT_EQ(rig["square.fake"], 5000U);
}

// A driver may compile a kernel only when it is first launched, which is in the self-test.
TEST(Arrays, SlowFirstLaunchIsNotTakenForTheDevicesSpeed) {
  Rig rig;
  rig.device->batch.shut();
  const std::jthread driver([&] {
    rig.device->batch.wait_for(1);
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    rig.device->batch.open();
  });
  EXPECT_TRUE(square_array(rig, 100'000));
  EXPECT_EQ(rig["square.fake"], 100'000U);
}

TEST(Arrays, ItemThatOnlyTheCpuCanTakeGoesThereAlone) {
  Rig rig;
  EXPECT_TRUE(square_array(rig, 30, (1ULL << 32) - 20));
  EXPECT_EQ(rig["square.fake"], 20U);
  EXPECT_EQ(rig["cpu_because.unsupported"], 10U);
}

TEST(Arrays, NoKeyOutlivesTheCall) {
  struct KeyedSquare : Squares {
    using Squares::Squares;
    bool encode(std::size_t /*index*/, engine::RequestBuffer& requests) override {
      requests.add(8, 8, key).request_as<std::uint64_t>() = 3;
      return true;
    }
    std::shared_ptr<const engine::Key> key = std::make_shared<engine::Key>();
  };
  Rig rig;
  for (int round = 0; round < 200; ++round) {
    KeyedSquare task(3);
    rig.engine.run_array(rig.workload, task, 1);
    ASSERT_TRUE(task.are_right());
    ASSERT_EQ(task.key.use_count(), 1) << round;
  }
  EXPECT_EQ(rig["square.fake"], 200U);
}

TEST(Arrays, DeclinedItemsAreAnsweredByTheCpu) {
  Rig rig;
  rig.device->declines_odd = true;
  EXPECT_TRUE(square_array(rig, 1000));
  EXPECT_EQ(rig["square.fake"], 500U);
  EXPECT_EQ(rig["cpu_because.confirmation"], 500U);
}

TEST(Arrays, FaultMidwayLosesNoItem) {
  Rig rig;
  rig.device->capacity = 10;
  ASSERT_TRUE(square_array(rig, 1));
  rig.device->failing_batches = 1;
  EXPECT_TRUE(square_array(rig, 999));
  EXPECT_GT(rig["cpu_because.fault"], 0U);
  EXPECT_EQ(rig["square.fake"] + rig["square.cpu"], 1000U);
}

TEST(Arrays, ArraysAndSingleCallsShareTheDevice) {
  Rig rig;
  in_threads(400, [&](std::size_t i) { EXPECT_TRUE(i % 2 ? rig.square(i) : square_array(rig, 99, i)); });
  EXPECT_EQ(rig["square.fake"], 200U * 100);
}

TEST(Arrays, ArrayBelowANumericCrossoverStartsNoDevice) {
  Rig rig(test_options(100));
  EXPECT_TRUE(square_array(rig, 99));
  EXPECT_EQ(rig["cpu_because.below_crossover"], 99U);
  EXPECT_EQ(rig.device->searches, 0U);
}

TEST(Arrays, WithoutADeviceTheCoresShareTheWork) {
  // Each thread holds its first item until the other has one too.
  class Meeting final : public Squares {
   public:
    using Squares::Squares;
    void compute(std::size_t index) override {
      EXPECT_TRUE(eventually([&] {
        const std::lock_guard lock(mutex_);
        threads_.insert(std::this_thread::get_id());
        return threads_.size() == 2;
      }));
      Squares::compute(index);
    }

   private:
    std::mutex mutex_;
    std::set<std::thread::id> threads_;
  };
  Rig rig(test_options());
  rig.device->is_absent = true;
  Meeting task(1, 1000);
  rig.engine.run_array(rig.workload, task, 1000);
  EXPECT_TRUE(task.are_right());
  EXPECT_EQ(rig["square.cpu"], 1000U);
}

TEST(Arrays, ExceptionInATaskReachesTheCaller) {
  struct Throwing final : Squares {
    using Squares::Squares;
    void decode(std::size_t, const engine::Item&) override { throw std::bad_alloc(); }
  };
  Rig rig;
  Throwing task(1, 100'000);
  EXPECT_THROW(rig.engine.run_array(rig.workload, task, 100'000), std::bad_alloc);
  EXPECT_TRUE(square_array(rig, 10));
}

}  // namespace
}  // namespace convoy::test
