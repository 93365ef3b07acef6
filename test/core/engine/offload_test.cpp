// The offload policy, the device scheduler and the device lifecycle, with no threads and at made-up times.
#include <gtest/gtest.h>

#include "core/engine/blocking_call.h"
#include "core/engine/offload/device_scheduler.h"
#include "test/core/engine/fakes.h"

namespace convoy::test {
namespace {

using engine::Destination;
using engine::Reason;
using engine::Seconds;
using Phase = engine::DeviceState::Phase;

// The default provider takes 50 us, and the device 1 ms for any batch.
class Offloading : public testing::Test {
 protected:
  // Keeps one core busy with jobs for that long.
  void load(std::size_t jobs, Seconds duration) {
    for (const Seconds end = now + duration; now < end; now += 0.005) {
      std::vector<engine::FadingCount::Entry> entries(jobs);
      for (auto& entry : entries) entry = state.concurrency.enter(now, false);
      for (const auto& entry : entries) entry.leave();
      state.concurrency.of_this_thread().arrive(100);
      policy.note_demand(state, state.load_of_calls(), now);
      policy.review(state, state.load_of_calls(), now, answered);
    }
  }

  engine::DeviceState& device() { return *devices.begin(); }

  void start_device() {
    load(100, 0.4);
    std::list<engine::DeviceState> found;
    found.emplace_back(std::move(devices.search().finder().front()));
    devices.add(found);
    policy.devices_changed(now, answered);
    device().open(2, 1, now);
    ASSERT_TRUE(scheduler.assign(device(), assignment, now, answered).has_work);
    ASSERT_EQ(assignment.kind, engine::Assignment::Kind::kSelfTest);
    scheduler.finished_chore(device(), assignment, {1e-3, 1e-8}, now, answered);
  }

  void queue(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      Squares(i).encode(0, calls.emplace_back(std::make_shared<engine::BlockingCall>())->requests);
      state.concurrency.enter(now, false);
      ASSERT_FALSE(state.offload.queue.push(calls.back(), 100, now, engine::kForever).refusal);
    }
  }

  const engine::Options options = test_options();
  const SquareWorkload workload{50e-6};
  engine::WorkloadStates states{options, {}};
  engine::WorkloadState& state = states.of(workload);
  engine::DeviceLifecycle devices{states, {.finder = finder_of(std::make_shared<Rig::Behaviour>())}};
  engine::OffloadPolicy policy{states, devices, nullptr};
  engine::DeviceScheduler scheduler{options, states, devices, policy};
  engine::Assignment assignment;
  std::vector<std::shared_ptr<engine::Call>> calls;
  engine::CallList answered;
  Seconds now = 10;
};

using Policy = Offloading;
using Scheduler = Offloading;
using Lifecycle = Offloading;

TEST_F(Policy, SendsCallsToADeviceOnlyWhileThatIsSooner) {
  start_device();
  EXPECT_EQ(policy.destination_of_call(state, 0), Destination::kDevices);
  load(10, 0.25);
  EXPECT_EQ(policy.destination_of_call(state, 0), Destination::kCpu);
}

TEST_F(Policy, IsNeverAskedAgainOnceTheSearchHasFoundNothing) {
  load(100, 0.4);
  EXPECT_TRUE(policy.is_review_due(state, now + 1));
  std::list<engine::DeviceState> none;
  devices.add(none);
  load(100, 0.01);
  EXPECT_FALSE(policy.is_review_due(state, now + 1));
  EXPECT_EQ(state.offload.refusal, Reason::kNoDevice);
}

TEST_F(Scheduler, BatchLeavesWhenAllTheExpectedCallersHaveCome) {
  start_device();
  queue(99);
  EXPECT_EQ(scheduler.assign(device(), assignment, now, answered).ask_again, now + options.max_wait);
  queue(1);
  EXPECT_TRUE(scheduler.assign(device(), assignment, now, answered).has_work);
  EXPECT_EQ(assignment.size, 100U);
}

TEST_F(Scheduler, CallsAreHandedBackIfTooFewComeInTime) {
  start_device();
  queue(3);
  EXPECT_FALSE(scheduler.assign(device(), assignment, now + options.max_wait, answered).has_work);
  for (const auto& call : calls) EXPECT_EQ(call->outcomes[0], engine::Outcome(Reason::kBelowCrossover));
}

TEST_F(Lifecycle, SearchesOnlyUnderLastingDemandThatAGpuWouldServeBetter) {
  load(4, 2);
  load(100, 0.2);
  EXPECT_EQ(devices.search().phase, engine::Search::Phase::kNotStarted);
  load(100, 0.2);
  EXPECT_EQ(devices.search().phase, engine::Search::Phase::kWanted);
}

TEST_F(Lifecycle, DeviceThatFailsHandsBackItsBatchAndRestsBeforeItIsWantedAgain) {
  start_device();
  queue(100);
  ASSERT_TRUE(scheduler.assign(device(), assignment, now, answered).has_work);
  engine::DeviceLifecycle::fail(device(), false, now, answered);
  for (const auto& call : calls) EXPECT_TRUE(call->is_abandoned && call->outcomes[0] == Reason::kFault);
  load(100, 0.05);
  EXPECT_EQ(device().phase, Phase::kSetAside);
  load(100, 0.1);
  EXPECT_EQ(device().phase, Phase::kWanted);
}

}  // namespace
}  // namespace convoy::test
