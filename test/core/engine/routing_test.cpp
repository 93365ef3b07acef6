// The routing policy, end to end on the real engine, in simulated time. The default provider does 20,000 calls a second
// on a core. Run with CONVOY_TEST_VERBOSE=1 to see how each load compares with the fixed choices.
#include <gtest/gtest.h>

#include <cstdlib>

#include "test/core/engine/simulated_system.h"
#include "test/core/engine/simulation.h"

namespace convoy::test {
namespace {

using Setup = Simulation::Setup;

constexpr double kDefaultRate = 1 / Simulation::kDefaultCost;
constexpr SimulatedGpu kFastGpu{0.35e-3, 40e-9};
constexpr SimulatedGpu kWeakGpu{2e-3, 10e-6};
constexpr SimulatedGpu kUselessGpu{1e-3, 200e-6};

// What a simulation does once it has had time to adapt.
Simulation::Tally settled(Simulation& simulation, Seconds duration = 0.2) {
  simulation.run_for(0.8);
  return simulation.run_for(duration);
}

enum class Callers { kJobs, kThreads, kArrays, kBursts };

struct Case {
  const char* name;
  Callers callers;
  std::size_t count;
  double frequent_share = 0;
  double malformed_share = 0;
  Seconds period = 0;  // Of bursts.
};

void PrintTo(const Case& load, std::ostream* out) { *out << load.name; }

// Calls a second, or for bursts the inverse of the time in which nine in ten calls are answered.
double score(const Case& load, Setup setup) {
  setup.cores = load.callers == Callers::kThreads || load.callers == Callers::kArrays ? 4 : 1;
  setup.frequent_share = load.frequent_share;
  setup.malformed_share = load.malformed_share;
  Simulation simulation(setup);
  if (load.callers == Callers::kJobs) simulation.set_jobs(load.count);
  if (load.callers == Callers::kThreads) simulation.add_threads(load.count);
  if (load.callers == Callers::kArrays) simulation.add_arrays(load.count);
  if (load.callers == Callers::kBursts) simulation.add_bursts(load.count, load.period);
  // Time to find the callers, and for a driver to be wanted and started.
  const bool awaits_demand = setup.options.is_measuring() && !setup.gpus.empty();
  simulation.run_for(awaits_demand ? load.callers == Callers::kBursts ? 2.5 : 0.4 : 0.05);
  auto tally = simulation.run_for(load.callers == Callers::kThreads ? 0.03 : 0.06);
  return load.callers == Callers::kBursts ? 1 / tally.percentile(0.9) : tally.rate();
}

class Automatic : public testing::TestWithParam<Case> {};

INSTANTIATE_TEST_SUITE_P(, Automatic,
                         testing::ValuesIn(std::vector<Case>{
                             {"OneJob", Callers::kJobs, 1},
                             {"ThreeJobs", Callers::kJobs, 3},
                             {"EightJobs", Callers::kJobs, 8},
                             {"TwentyJobs", Callers::kJobs, 20},
                             {"SixtyFourJobs", Callers::kJobs, 64},
                             {"NineHundredJobs", Callers::kJobs, 900},
                             {"OneJobWithAFrequentKey", Callers::kJobs, 1, 1},
                             {"SixteenJobsWithFrequentKeys", Callers::kJobs, 16, 1},
                             {"NineHundredJobsWithFrequentKeys", Callers::kJobs, 900, 1},
                             {"JobsWithMixedKeys", Callers::kJobs, 300, 0.5},
                             {"JobsWithMostlyFrequentKeys", Callers::kJobs, 300, 0.9},
                             {"JobsAFewMalformed", Callers::kJobs, 100, 0, 0.05},
                             {"JobsInAMalformedFlood", Callers::kJobs, 100, 0, 0.8},
                             {"TwoThreads", Callers::kThreads, 2},
                             {"SixteenThreads", Callers::kThreads, 16},
                             {"HundredsOfThreads", Callers::kThreads, 200},
                             {"ThreadsWithMixedKeys", Callers::kThreads, 200, 0.5},
                             {"ArraysOfFour", Callers::kArrays, 4},
                             {"ArraysOfAHundred", Callers::kArrays, 100},
                             {"ArraysOfThousands", Callers::kArrays, 3000},
                             {"ArraysWithFrequentKeys", Callers::kArrays, 1000, 1},
                             {"SmallBursts", Callers::kBursts, 6, 0, 0, 340e-6},
                             {"LargeBursts", Callers::kBursts, 200, 0, 0, 4.5e-3}}),
                         [](const auto& load) { return load.param.name; });

TEST_P(Automatic, ReachesNineTenthsOfTheBestFixedChoice) {
  const double by_default = score(GetParam(), {});
  const double by_vector_code = score(GetParam(), {.has_vector_code = true, .options = test_options(1)});
  for (const SimulatedGpu& gpu : {kFastGpu, kWeakGpu}) {
    const double by_gpu = score(GetParam(), {.gpus = {gpu}, .options = test_options(1)});
    const double automatic = score(GetParam(), {.gpus = {gpu}, .has_vector_code = true});
    const double ratio = automatic / std::max({by_default, by_vector_code, by_gpu});
    EXPECT_GE(ratio, 0.9) << "with a GPU that takes " << gpu.fixed << " s";
    if (!std::getenv("CONVOY_TEST_VERBOSE")) continue;
    std::printf("%-32s default %8.0f  vector %8.0f  GPU %8.0f  auto %8.0f  %.2f\n", GetParam().name, by_default,
                by_vector_code, by_gpu, automatic, ratio);
  }
}

TEST(Routing, LoneCallerStartsNothingAndLosesNothing) {
  Simulation simulation({.gpus = {kFastGpu}, .has_vector_code = true});
  simulation.set_jobs(1);
  const auto tally = settled(simulation);
  EXPECT_EQ(tally.all(), tally.by_vector_code);
  EXPECT_GT(tally.rate(), 0.99 * 3.2 * kDefaultRate);
  EXPECT_EQ(simulation.searches, 0U);
}

TEST(Routing, NoNumberOfCallersUpToSixteenIsSlowerThanOne) {
  for (const double frequent_share : {0, 1}) {
    const auto rate_of = [&](std::size_t callers, bool are_jobs) {
      Simulation simulation({.has_vector_code = true, .cores = 2, .frequent_share = frequent_share});
      are_jobs ? simulation.set_jobs(callers) : simulation.add_threads(callers);
      simulation.run_for(0.01);
      return simulation.run_for(0.02).rate() / (are_jobs || callers == 1 ? 1 : 2);
    };
    const double alone = rate_of(1, false);
    for (std::size_t callers = 1; callers <= 16; ++callers) {
      EXPECT_GT(rate_of(callers, true), 0.985 * alone) << callers << " jobs, frequent " << frequent_share;
      EXPECT_GT(rate_of(callers, false), 0.985 * alone) << callers << " threads, frequent " << frequent_share;
    }
  }
}

TEST(Routing, LoneCallerWithATableUsesItOnItsOwnThread) {
  Simulation simulation({.gpus = {kFastGpu}, .has_vector_code = true, .frequent_share = 1});
  simulation.add_threads(1);
  const auto tally = simulation.run_for(0.5);
  EXPECT_EQ(tally.all(), tally.by_vector_code);
  EXPECT_EQ(simulated::thread_count(), 1U);
}

TEST(Routing, VectorBatchesNeedNoThread) {
  Simulation simulation({.has_vector_code = true});
  simulation.set_jobs(64);
  const auto tally = settled(simulation);
  EXPECT_GT(tally.share_of(tally.by_vector_code), 0.99);
  EXPECT_GT(tally.rate(), 6.7 * kDefaultRate);
  EXPECT_EQ(simulated::thread_count(), 1U);
}

TEST(Routing, VectorCodeThatIsSlowerIsLeftAndTakenUpAgain) {
  Simulation simulation({.has_vector_code = true});
  simulation.vector_slowness = 20;
  simulation.set_jobs(64);
  EXPECT_GT(settled(simulation, 2).rate(), 0.96 * kDefaultRate);
  simulation.vector_slowness = 1;
  simulation.run_for(2);
  EXPECT_GT(settled(simulation).rate(), 6.7 * kDefaultRate);
}

// As when the first batches also build tables.
TEST(Routing, ArraysReturnToBatchesThatWereSlowAtFirst) {
  Simulation simulation({.has_vector_code = true, .frequent_share = 1});
  simulation.set_jobs(1);
  simulation.run_for(0.01);
  simulation.set_jobs(0);
  simulation.batch_slowness = 10;
  simulation.add_arrays(64'001);
  const double on_lone_runs = simulation.run_for(0.2).rate();
  EXPECT_TRUE(on_lone_runs > 20 * kDefaultRate && on_lone_runs < 25 * kDefaultRate) << on_lone_runs;
  simulation.batch_slowness = 1;
  EXPECT_GT(settled(simulation).rate(), 40 * kDefaultRate);
}

TEST(Routing, NoLoadIsSlowerThanTheDefaultProviderOnAnyDevice) {
  for (const SimulatedGpu& gpu : {kFastGpu, SimulatedGpu{10e-3, 20e-6}, kUselessGpu}) {
    for (const std::size_t jobs : {2, 7, 8, 9, 10, 14, 20, 32, 100, 300, 450, 1000}) {
      Simulation simulation({.gpus = {gpu}});
      simulation.set_jobs(jobs);
      simulation.run_for(0.5);
      EXPECT_GT(simulation.run_for(0.2).rate(), 0.97 * kDefaultRate) << jobs << " jobs, " << gpu.fixed << " s a batch";
    }
  }
}

TEST(Routing, MalformedCallsDoNotMakeTheDefaultProviderLookCheap) {
  for (const double malformed : {0.05, 0.2}) {
    Simulation simulation({.gpus = {{0.7e-3, 40e-9}}, .malformed_share = malformed});
    simulation.set_jobs(100);
    EXPECT_GT(static_cast<double>(settled(simulation, 1).by_devices), 90e3) << malformed;
  }
}

TEST(Routing, LoadIsFollowedUpAndDownWithinASecond) {
  Simulation simulation({.gpus = {kFastGpu}});
  simulation.set_jobs(4);
  EXPECT_EQ(settled(simulation).by_devices, 0U);
  simulation.set_jobs(100);
  EXPECT_GT(settled(simulation).rate(), 8 * kDefaultRate);
  simulation.set_jobs(4);
  const auto tally = settled(simulation);
  EXPECT_EQ(tally.by_devices, 0U);
  EXPECT_GT(tally.rate(), 0.99 * kDefaultRate);
}

TEST(Routing, DeviceThatSlowsDownIsLeftAndTakenUpAgain) {
  Simulation simulation({.gpus = {kFastGpu}});
  simulation.set_jobs(64);
  EXPECT_GT(settled(simulation).rate(), 5 * kDefaultRate);
  simulation.gpus[0].fixed = 20e-3;
  const auto slow = settled(simulation);
  EXPECT_EQ(slow.by_devices, 0U);
  EXPECT_GT(slow.rate(), 0.97 * kDefaultRate);
  simulation.gpus[0].fixed = kFastGpu.fixed;
  simulation.run_for(1);  // Timing a slow device is itself rationed.
  EXPECT_GT(settled(simulation).rate(), 5 * kDefaultRate);
}

TEST(Routing, SmallBurstsBetweenLargeOnesLoseAtMostMaxWait) {
  Simulation simulation({.gpus = {kFastGpu}});
  simulation.add_bursts(2000, 0.25);
  simulation.run_for(2.03);
  simulation.add_bursts(3, 0.002);
  auto tally = simulation.run_for(0.2);
  EXPECT_EQ(simulation.gpus[0].openings, 1U);
  EXPECT_EQ(tally.by_devices, 0U);
  EXPECT_LT(tally.percentile(1), 3 * (Simulation::kDefaultCost + 3 * Simulation::kJobSwitch) + test_options().max_wait);
}

TEST(Routing, CpuWorksBesideADeviceThatIsNotMuchFaster) {
  Simulation simulation({.gpus = {{1e-3, 25e-6}}});
  simulation.set_jobs(1000);
  EXPECT_GT(settled(simulation, 0.5).rate(), 0.85 * (1 / 25e-6 + kDefaultRate));
}

TEST(Routing, UnequalGpusWorkTogether) {
  Simulation simulation({.gpus = {{0.7e-3, 10e-6}, {0.7e-3, 20e-6}}});
  simulation.set_jobs(2000);
  EXPECT_GT(settled(simulation, 0.5).rate(), 0.85 * (1 / 10e-6 + 1 / 20e-6));
  EXPECT_GT(simulation.gpus[0].answered, simulation.gpus[1].answered);
}

TEST(Routing, SlowDeviceDoesNotHoldUpAFastOne) {
  Simulation simulation({.gpus = {{20e-3, 40e-9}, kFastGpu}});
  simulation.set_jobs(100);
  EXPECT_GT(settled(simulation).rate(), 8 * kDefaultRate);
  EXPECT_EQ(simulation.gpus[0].answered, 0U);
}

TEST(Routing, NumericCrossoverIsTheSmallestBatch) {
  for (const bool has_gpu : {false, true}) {
    for (const std::size_t jobs : {63, 64, 1000}) {
      Simulation::Setup setup{.has_vector_code = !has_gpu, .options = test_options(64)};
      if (has_gpu) setup.gpus = {kFastGpu};
      Simulation simulation(setup);
      simulation.set_jobs(jobs);
      simulation.run_for(0.2);
      const auto tally = simulation.run_for(0.1);
      EXPECT_EQ(tally.share_of(tally.by_default) < 0.05, jobs >= 64) << jobs << " jobs, GPU " << has_gpu;
      EXPECT_GE(tally.by_devices + tally.by_vector_code + jobs, 64 * tally.batches);
    }
  }
}

class LoadLimit : public testing::TestWithParam<std::optional<std::size_t>> {
 protected:
  static Simulation::Setup limited_to(double load) {
    engine::Options options = test_options(GetParam());
    options.max_gpu_load = load;
    return {.gpus = {kFastGpu}, .options = options};
  }
};
INSTANTIATE_TEST_SUITE_P(, LoadLimit, testing::Values(std::nullopt, 1),
                         [](const auto& crossover) { return crossover.param ? "Forced" : "Measured"; });

TEST_P(LoadLimit, HoldsAndTheGpuStillHelps) {
  Simulation simulation(limited_to(0.3));
  simulation.set_jobs(300);
  EXPECT_GT(settled(simulation, 0.5).rate(), 6 * kDefaultRate);
  EXPECT_LT(simulation.gpus[0].busy_time / 0.5, 0.305);
}

TEST_P(LoadLimit, StopOfTheProcessDuringABatchIsNotRepaidInRest) {
  Simulation simulation(limited_to(0.1));
  simulation.set_jobs(300);
  ASSERT_GT(settled(simulation).by_devices, 0U);
  simulation.gpus[0].stall = 1;
  simulation.run_for(1.1);
  auto tally = simulation.run_for(1);
  EXPECT_GT(tally.rate(), 2 * kDefaultRate);
  EXPECT_GT(tally.by_devices, 0U);
}

TEST(DeviceLife, ShortBurstStartsNoDriver) {
  Simulation simulation({.gpus = {kFastGpu}, .cores = 16});
  simulation.add_arrays(1000);
  simulation.run_for(0.2);
  EXPECT_EQ(simulation.searches, 0U);
  simulation.run_for(0.2);
  EXPECT_EQ(simulation.searches, 1U);
}

TEST(DeviceLife, DemandThatIsLightOrThatTheCpuServesWellStartsNoDriver) {
  for (const bool is_light : {false, true}) {
    Simulation simulation(
        {.gpus = {kFastGpu}, .has_vector_code = true, .cores = 4, .frequent_share = is_light ? 0.0 : 1});
    is_light ? simulation.add_bursts(100, 0.1) : simulation.add_threads(64);
    simulation.run_for(is_light ? 5 : 0.5);
    EXPECT_EQ(simulation.searches, 0U) << is_light;
  }
}

TEST(DeviceLife, JobsMustBeFarMoreToStartADriverBesideVectorCode) {
  for (const std::size_t jobs : {32, 200}) {
    for (const bool has_vector_code : {false, true}) {
      Simulation simulation({.gpus = {kFastGpu}, .has_vector_code = has_vector_code});
      simulation.set_jobs(jobs);
      simulation.run_for(0.5);
      EXPECT_EQ(simulation.searches, jobs == 200 || !has_vector_code ? 1U : 0U) << jobs << " " << has_vector_code;
    }
  }
}

TEST(DeviceLife, IdleDeviceIsClosedAndOpensAgainUnderDemand) {
  Simulation simulation({.gpus = {kFastGpu}});
  simulation.set_jobs(100);
  ASSERT_GT(settled(simulation).by_devices, 0U);
  simulation.set_jobs(0);
  simulation.run_for(test_options().idle_limit + 1);
  EXPECT_EQ(simulated::thread_count(), 1U);
  simulation.set_jobs(100);
  EXPECT_GT(settled(simulation).rate(), 8 * kDefaultRate);
  EXPECT_EQ(simulation.gpus[0].openings, 2U);
}

TEST(DeviceLife, DeviceThatNeverWinsIsClosedAndStaysClosed) {
  engine::Options options = test_options();
  options.idle_limit = 1;
  Simulation simulation({.gpus = {kUselessGpu}, .options = options});
  simulation.set_jobs(1000);
  EXPECT_EQ(simulation.run_for(5).by_devices, 0U);
  EXPECT_EQ(simulation.gpus[0].openings, 1U);
  EXPECT_EQ(simulated::thread_count(), 1U);
}

}  // namespace
}  // namespace convoy::test
