// RSA through EVP on a device that errs, and what the device keeps of a key.

#include <cstdlib>

#include "core/rsa/workload.h"
#include "gpu/cuda/cuda.h"
#include "gpu/gpu_device.h"
#include "gpu/tuning.h"
#include "test/core/rsa/calls.h"
#include "test/gpu/emulator/control.h"
#include "test/support/callers.h"

namespace convoy::test {
namespace {

using emulator::Fault;

class RsaOnEmulator : public RsaTest {
 protected:
  // A device that was set aside comes back after a pause.
  static bool is_offloading(const Call& call) {
    return eventually([&] {
      const Counted counted;
      return ask_convoy(call).result == 1 && counted["rsa_private.cuda"] == 1;
    });
  }
};

TEST_F(RsaOnEmulator, FreeingAKeyWipesItFromTheDevice) {
  convoy_emulator_retain_memory();
  const RsaTestKey key = rsa_key(1024, 65537, 1);
  Data dp(64);
  BN_bn2lebinpad(key.dp.get(), dp.data(), static_cast<int>(dp.size()));
  const auto copies = [&] {
    emulator::Matches matches{};
    convoy_emulator_search(&dp[32], 16, matches);
    return matches.total();
  };
  {
    const Call call = {Action::kSign, Keys(key), {}, data(20)};
    ASSERT_TRUE(is_offloading(call));
    EXPECT_GT(copies(), 0U);
  }
  EXPECT_TRUE(eventually([&] { return copies() == 0; }));
  convoy_emulator_reset();
}

TEST_F(RsaOnEmulator, KeyWithAFalsePrimeMovesToTheCpuAndTheDeviceStays) {
  const Call good = {Action::kSign, keys_, {}, data(20)};
  ASSERT_TRUE(is_offloading(good));
  const Call bad = {Action::kSign, Keys(key_with_a_false_prime()), {}, data(20)};
  const Counted counted;
  for (int i = 0; i < 3; ++i) EXPECT_EQ(ask_convoy(bad).result, ask_default(bad).result);
  EXPECT_EQ(ask_convoy(good).output, ask_default(good).output);
  EXPECT_EQ(counted["cpu_because.confirmation"], 1U);
  EXPECT_EQ(counted["cpu_because.unsupported"], 2U);
  EXPECT_EQ(counted["rsa_private.cuda"], 1U);
  EXPECT_EQ(counted["device_faults"], 0U);
}

// By this clock, each examination of a key takes a second. The batch is split, since none has been timed before.
TEST_F(RsaOnEmulator, SlowExaminationsOfFalsePrimesAreBoundedForTheWholeBatch) {
  const RsaTestKey numbers = key_with_a_false_prime();
  std::vector<std::shared_ptr<const rsa::RsaKey>> keys(6);
  engine::RequestBuffer requests;
  for (auto& key : keys) {
    key = rsa::RsaKey::make_private(numbers.numbers());
    ASSERT_TRUE(rsa::add_rsa_private(requests, key, Data(key->bytes(), 1), Data(key->bytes(), 2)));
  }
  std::vector<engine::Item> items(keys.size());
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];

  const auto examined = [&] { return std::ranges::count_if(keys, &rsa::RsaKey::has_false_prime); };
  gpu::GpuDevice device(gpu::cuda_adapters().at(0), [&] { return static_cast<engine::Seconds>(examined()); });
  const std::string usual_aim = std::to_string(gpu::tuning("LAUNCH_MS", 100, 1, 600'000));
  setenv("CONVOY_TUNE_LAUNCH_MS", "100", 1);
  const auto streams = device.open();
  setenv("CONVOY_TUNE_LAUNCH_MS", usual_aim.c_str(), 1);
  streams.at(0)->run(*rsa::RsaWorkload::of(rsa::RsaKind::kPrivate, *keys[0]), items);
  EXPECT_TRUE(std::ranges::all_of(items, &engine::Item::declined));
  EXPECT_EQ(examined(), 1);
}

// A lone request has a team of eight lanes, four for each prime.
TEST_F(RsaOnEmulator, FaultInOneHalfOfTheCrtNeverReachesTheCaller) {
  const Call call = {Action::kSign, keys_, {"pkcs1", "SHA256"}, data(32)};
  const Data expected = ask_default(call).output;
  for (const std::uint64_t lane : {1, 6}) {
    ASSERT_TRUE(is_offloading(call));
    emulator::Report report;
    convoy_emulator_take_report(report);
    ASSERT_TRUE(is_offloading(call));
    convoy_emulator_take_report(report);

    // Some registers do not matter.
    const Counted counted;
    for (std::uint64_t tenths = 3; tenths < 9 && counted["device_faults"] == 0; ++tenths) {
      convoy_emulator_inject(
          {.kind = Fault::kFlipRegister, .bit = 7, .thread = lane, .after = report.warp_instructions * tenths / 10});
      EXPECT_EQ(ask_convoy(call).output, expected);
    }
    EXPECT_EQ(counted["device_faults"], 1U);
    EXPECT_EQ(counted["cpu_because.fault"], 1U);
  }
}

}  // namespace
}  // namespace convoy::test
