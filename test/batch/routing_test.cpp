// The routing policy, against simulated devices and a simulated clock. The CPU alone does 20,000 calls a second.
#include <gtest/gtest.h>

#include "test/batch/simulation.h"

namespace convoy::test {
namespace {

constexpr double kCpuRate = 1 / Simulation::kCpuCost;
constexpr Seconds kGpuLatency = 0.7e-3;
constexpr Seconds kGpuPerRequest = 40e-9;

// What a simulation does once it has had a second to adapt.
Simulation::Tally settled(Simulation& simulation, Seconds duration = 0.2) {
  simulation.run_for(1);
  return simulation.run_for(duration);
}

TEST(Routing, LoneCallerStaysOnTheCpu) {
  Simulation simulation;
  simulation.add_device(kGpuLatency, kGpuPerRequest);
  simulation.set_callers(1);
  const auto tally = settled(simulation);
  EXPECT_EQ(tally.offloaded, 0U);
  EXPECT_GT(tally.rate(), 0.99 * kCpuRate);
}

TEST(Routing, ThousandJobsOnOneThreadAreFoundAndBatched) {
  Simulation simulation;
  simulation.add_device(kGpuLatency, kGpuPerRequest);
  simulation.set_callers(1000);
  simulation.run_for(0.1);
  const auto tally = simulation.run_for(0.1);
  EXPECT_GT(tally.rate(), 25 * kCpuRate);
  EXPECT_GT(tally.offloaded / tally.batches, 100U);
}

TEST(Routing, NoLoadIsSlowerThanTheCpuAloneOnAnyDevice) {
  const std::pair<Seconds, Seconds> devices[] = {{kGpuLatency, kGpuPerRequest}, {10e-3, 20e-6}, {1e-3, 200e-6}};
  for (const auto& [fixed, per_request] : devices) {
    for (const std::size_t callers : {2, 8, 14, 17, 20, 32, 100, 300, 450, 1000}) {
      Simulation simulation;
      simulation.add_device(fixed, per_request);
      simulation.set_callers(callers);
      simulation.run_for(0.1);
      EXPECT_GT(simulation.run_for(0.2).rate(), 0.97 * kCpuRate) << callers << " callers, " << fixed << " s a batch";
    }
  }
}

TEST(Routing, DeviceThatNeverWinsIsNeverUsed) {
  Simulation simulation;
  simulation.add_device(1e-3, 200e-6);
  simulation.set_callers(1000);
  EXPECT_EQ(simulation.run_for(1).offloaded, 0U);
}

TEST(Routing, LoadIsFollowedUpAndDownWithinASecond) {
  Simulation simulation;
  simulation.add_device(kGpuLatency, kGpuPerRequest);
  simulation.set_callers(4);
  EXPECT_EQ(settled(simulation).offloaded, 0U);
  simulation.set_callers(100);
  EXPECT_GT(settled(simulation).rate(), 5 * kCpuRate);
  simulation.set_callers(4);
  const auto tally = settled(simulation);
  EXPECT_EQ(tally.offloaded, 0U);
  EXPECT_GT(tally.rate(), 0.99 * kCpuRate);
}

TEST(Routing, DeviceThatSlowsDownIsLeftAndTakenUpAgain) {
  Simulation simulation;
  SimulatedDevice& gpu = simulation.add_device(kGpuLatency, kGpuPerRequest);
  simulation.set_callers(64);
  EXPECT_GT(simulation.run_for(0.2).offloaded_share(), 0.7);
  gpu.fixed = 20e-3;
  const auto slow = settled(simulation);
  EXPECT_EQ(slow.offloaded, 0U);
  EXPECT_GT(slow.rate(), 0.97 * kCpuRate);
  gpu.fixed = kGpuLatency;
  simulation.run_for(0.5);  // Timing a slow device is itself rationed.
  EXPECT_GT(settled(simulation).rate(), 3.5 * kCpuRate);
}

TEST(Routing, LargeBurstsAreAnsweredSoonerThanByTheCpu) {
  Simulation simulation;
  simulation.add_device(kGpuLatency, kGpuPerRequest);
  simulation.add_bursts(200, 0.02);
  auto tally = settled(simulation, 1);
  EXPECT_GT(tally.offloaded_share(), 0.9);
  EXPECT_LT(tally.p99(), 200 * Simulation::kCpuCost / 5);
}

TEST(Routing, SmallBurstsBetweenLargeOnesLoseAtMostMaxWait) {
  Simulation simulation;
  simulation.add_device(kGpuLatency, kGpuPerRequest);
  simulation.add_bursts(200, 0.5);
  simulation.run_for(0.01);
  simulation.add_bursts(3, 0.002);
  simulation.run_for(0.995);
  auto tally = simulation.run_for(0.4);
  EXPECT_EQ(tally.offloaded, 0U);
  const Seconds worst = *std::ranges::max_element(tally.latencies);
  EXPECT_LT(worst, 3 * (Simulation::kCpuCost + batch::kJobHandOff) + test_options().max_wait + 1e-9);
}

TEST(Routing, CpuWorksBesideADeviceThatIsNotMuchFaster) {
  Simulation simulation;
  simulation.add_device(1e-3, 25e-6);
  simulation.set_callers(1000);
  const auto tally = settled(simulation, 0.5);
  EXPECT_GT(tally.rate(), 0.85 * (1 / 25e-6 + kCpuRate));
}

TEST(Routing, UnequalGpusWorkTogether) {
  Simulation simulation;
  const SimulatedDevice& fast = simulation.add_device(kGpuLatency, 10e-6);
  const SimulatedDevice& slow = simulation.add_device(kGpuLatency, 20e-6);
  simulation.set_callers(2000);
  const auto tally = settled(simulation, 0.5);
  EXPECT_GT(tally.rate(), 0.85 * (1 / 10e-6 + 1 / 20e-6));
  EXPECT_GT(fast.answered, slow.answered);
}

TEST(Routing, SlowDeviceDoesNotHoldUpAFastOne) {
  Simulation simulation;
  const SimulatedDevice& slow = simulation.add_device(20e-3, kGpuPerRequest);
  simulation.add_device(kGpuLatency, kGpuPerRequest);
  simulation.set_callers(100);
  EXPECT_GT(settled(simulation).rate(), 5 * kCpuRate);
  EXPECT_EQ(slow.answered, 0U);
}

TEST(Routing, MaxGpuLoadHoldsAndTheGpuStillHelps) {
  for (const auto crossover : {std::optional<std::size_t>(), std::optional<std::size_t>(1)}) {
    batch::Options options = test_options(crossover);
    options.max_gpu_load = 0.3;
    Simulation simulation(options);
    const SimulatedDevice& gpu = simulation.add_device(kGpuLatency, kGpuPerRequest);
    simulation.set_callers(300);
    simulation.run_for(0.1);
    EXPECT_GT(simulation.run_for(0.5).rate(), 3 * kCpuRate);
    EXPECT_LT(gpu.busy_time / 0.5, 0.305);
  }
}

TEST(Routing, LanesAreLeftDuringAFloodOfForgeries) {
  Simulation simulation;
  SimulatedDevice& lanes = simulation.add_device(90e-6, 9e-6);
  lanes.is_on_cores = true;
  lanes.streams = 1;
  lanes.most = 16;
  simulation.set_callers(64);
  EXPECT_GT(settled(simulation).offloaded_share(), 0.95);

  lanes.declines = 1;
  const auto flood = settled(simulation, 1);
  EXPECT_LT(flood.batches * lanes.most, flood.on_cpu / 20);
  lanes.declines = 0;
  EXPECT_GT(settled(simulation).offloaded_share(), 0.95);
}

TEST(Routing, NumericCrossoverIsTheSmallestBatch) {
  for (const std::size_t callers : {63, 64, 1000}) {
    Simulation simulation(test_options(64));
    simulation.add_device(kGpuLatency, kGpuPerRequest);
    simulation.set_callers(callers);
    simulation.run_for(0.1);
    const auto tally = simulation.run_for(0.1);
    EXPECT_EQ(tally.offloaded_share() > 0.95, callers >= 64) << callers;
    EXPECT_GE(tally.offloaded + callers, 64 * tally.batches);
  }
}

}  // namespace
}  // namespace convoy::test
