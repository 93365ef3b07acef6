// How batches are split on modelled devices, whose clock is the model's.
#include "gpu/launch_limit.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/p256/workload.h"
#include "core/rsa/workload.h"

namespace convoy::test {
namespace {

using engine::Seconds;

constexpr Seconds kAim = 0.1;

// The length of a modelled request is its effort.
double effort_of(const engine::Workload& /*workload*/, const engine::Item& item) {
  return static_cast<double>(item.request.size());
}

// Runs requests in waves of `width`, each of which takes as long as its heaviest.
struct ModelledDevice {
  struct Launch {
    std::size_t count;
    Seconds time;
  };

  // Returns the launches, having checked that they hold each request once.
  std::vector<Launch> run(const std::vector<std::size_t>& efforts,
                          const engine::Workload& workload = p256::p256_verify()) {
    std::vector<std::uint8_t> memory(std::ranges::max(efforts));
    std::vector<engine::Item> items(efforts.size());
    for (std::size_t i = 0; i < items.size(); ++i) items[i].request = MutableBytes(memory).first(efforts[i]);
    std::vector<Launch> launches;
    std::size_t done = 0;
    limit.split(workload, items, effort_of, [&](std::span<engine::Item> piece) {
      EXPECT_EQ(piece.data(), items.data() + done);
      Seconds time = std::exchange(delay, 0);
      for (std::size_t at = 0; at < piece.size(); at += width) {
        const auto wave = std::span(efforts).subspan(done + at, std::min(width, piece.size() - at));
        time += wave_time * static_cast<double>(std::ranges::max(wave));
      }
      done += piece.size();
      now += time;
      launches.push_back({piece.size(), time});
      if (const auto other_stream = std::exchange(meanwhile, nullptr)) other_stream();
    });
    EXPECT_EQ(done, items.size());
    return launches;
  }

  std::size_t width;
  Seconds wave_time;
  Seconds delay = 0;                // Added to the next launch.
  std::function<void()> meanwhile;  // Runs while the next launch is in flight.
  Seconds now = 0;
  gpu::LaunchLimit limit{kAim, 4, [this] { return now; }};
};

std::vector<std::size_t> requests(std::size_t count, std::size_t effort = 1) {
  std::vector<std::size_t> efforts(count, effort);
  return efforts;
}

Seconds longest(const std::vector<ModelledDevice::Launch>& launches) {
  return std::ranges::max(launches, {}, &ModelledDevice::Launch::time).time;
}

TEST(LaunchLimit, NoLaunchOfASlowDeviceOverrunsByMoreThanAWaveAndLittleIsWasted) {
  for (const std::size_t width : {1, 7, 64}) {
    ModelledDevice device{width, 0.012};
    const auto launches = device.run(requests(1000 * width));
    EXPECT_EQ(launches.front().count, 1);
    EXPECT_LT(longest(launches), kAim + 1.01 * device.wave_time) << width;
    EXPECT_LT(launches.size(), 140) << width;
    EXPECT_LT(device.now, 1.15 * 1000 * device.wave_time) << width;
  }
}

TEST(LaunchLimit, HostWorkIsBoundedForEachBatchAndDoesNotShrinkItsLaunches) {
  const auto launches_with = [](engine::Seconds host_work, int expected_runs) {
    engine::Seconds now = 0;
    gpu::LaunchLimit limit(1, 1, [&] { return now; });
    std::vector<engine::Item> items(64);
    std::vector<std::size_t> sizes;
    for (int round = 0; round < 2; ++round) {
      int runs = 0;
      limit.split(p256::p256_verify(), items, nullptr, [&](std::span<engine::Item> piece) {
        sizes.push_back(piece.size());
        now += static_cast<double>(piece.size()) / 8;
        if (host_work == 0) return;
        gpu::LaunchLimit::if_time_allows([&] {
          now += host_work;
          ++runs;
        });
      });
      EXPECT_EQ(runs, expected_runs);
    }
    return sizes;
  };
  EXPECT_EQ(launches_with(0.75, 2), launches_with(0, 0));
}

TEST(LaunchLimit, AFastDeviceSoonTakesWholeBatches) {
  ModelledDevice device{50'000, 0.001};
  EXPECT_LE(device.run(requests(100'000)).size(), 4);
  EXPECT_EQ(device.run(requests(3)).size(), 1);
  EXPECT_EQ(device.run(requests(100'000)).size(), 1);
}

TEST(LaunchLimit, EachWorkloadStartsFromOneRequest) {
  ModelledDevice device{64, 0.001};
  device.run(requests(1000));
  EXPECT_EQ(device.run(requests(1000), *rsa::RsaWorkload::of(rsa::RsaKind::kPrivate, 8192)).front().count, 1);
}

TEST(LaunchLimit, LightRequestsDoNotVouchForHeavyOnes) {
  ModelledDevice device{4, 0.0001};
  std::vector<std::size_t> mostly_light = requests(20'000);
  for (std::size_t i = 0; i < mostly_light.size(); i += 500) mostly_light[i] = 100;
  device.run(requests(20'000));
  device.run(mostly_light);
  EXPECT_LT(longest(device.run(requests(2000, 100))), 1.2 * kAim);

  std::vector<std::size_t> one_in_each_wave = requests(2000);
  for (std::size_t i = 0; i < one_in_each_wave.size(); i += device.width) one_in_each_wave[i] = 100;
  EXPECT_LT(longest(device.run(one_in_each_wave)), 1.2 * kAim);
}

TEST(LaunchLimit, ADeviceThatSlowsDownOverrunsOnce) {
  ModelledDevice device{8, 0.002};
  device.run(requests(5000));
  device.wave_time *= 5;
  const auto launches = device.run(requests(5000));
  EXPECT_GT(launches.front().time, 4 * kAim);
  EXPECT_LT(longest({launches.begin() + 1, launches.end()}), 1.2 * kAim);
}

TEST(LaunchLimit, ASlowStartOrAStallIsSoonForgotten) {
  ModelledDevice device{1000, 0.001};
  for (int round = 0; round < 2; ++round) {
    device.delay = 30;
    device.run(requests(1));
    EXPECT_LE(device.run(requests(10'000)).size(), 4);
  }
}

TEST(LaunchLimit, RequestsThatTakeLongerThanTheAimStillFillTheDevice) {
  ModelledDevice device{64, 0.15};
  device.run(requests(1000));
  const auto launches = device.run(requests(6400));
  EXPECT_LE(launches.size(), 100);
  EXPECT_LE(longest(launches), 2 * device.wave_time);
}

TEST(LaunchLimit, WaitingBehindAnotherStreamDoesNotShrinkLaunchesToNothing) {
  ModelledDevice device{64, 0.08};
  device.run(requests(2000));
  for (int round = 0; round < 20; ++round) {
    device.meanwhile = [&] { device.run(requests(1)); };
    ASSERT_EQ(device.run(requests(32)).size(), 1) << "round " << round;
  }
}

}  // namespace
}  // namespace convoy::test
