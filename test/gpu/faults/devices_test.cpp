// Several emulated GPUs, a driver that hangs, and what a fault or a lost job leaves on a device.
#include <openssl/bn.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>

#include "test/gpu/faults/emulator.h"
#include "test/provider/robustness/traffic.h"
#include "test/support/callers.h"
#include "test/support/routes.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

// A card has four streams, so only two cards can hold five batches.
TEST(Devices, TwoGpusBothTakeBatches) {
  testing::internal::CaptureStderr();
  in_child({{"EMULATOR_DEVICES", "2"}, {"LOG", "stderr"}}, [] {
    const auto traffic = Traffic::of("estate_seal");
    ASSERT_TRUE(traffic->is_offloaded());
    // A self-test that was still running would take one of the faults.
    ASSERT_TRUE(eventually([] {
      std::string log;
      std::getline(std::ifstream("/proc/self/fd/2"), log, '\0');
      return log.find("ready for") != log.rfind("ready for");
    }));
    const Counted counted;
    convoy_emulator_inject({.kind = Fault::kHangSynchronize, .times = 5});
    {
      std::array<std::jthread, 5> callers;
      for (std::size_t i = 0; i < callers.size(); ++i) {
        callers[i] = std::jthread([&, i] { EXPECT_TRUE(traffic->call(i)); });
        EXPECT_TRUE(eventually([&] { return driver_counts().hung_threads == i + 1; }));
      }
      convoy_emulator_release();
    }
    EXPECT_TRUE(counted.offloaded("estate", 5));
  });
  std::cerr << testing::internal::GetCapturedStderr();
}

TEST(Devices, SecondGpuGoesOnWhenTheFirstIsLost) {
  in_child({{"EMULATOR_DEVICES", "2"}}, [] {
    const auto traffic = Traffic::of("estate_seal");
    ASSERT_TRUE(traffic->is_offloaded());
    convoy_emulator_inject({.kind = Fault::kFatalCall, .nth = 2, .error = 700});
    ASSERT_TRUE(
        eventually([&] { return traffic->call(0) && driver_counts().contexts == 1 && driver_counts().faults_fired; }));
    const Counted counted;
    EXPECT_TRUE(traffic->array(0, 100));
    EXPECT_TRUE(counted.offloaded("estate", 100));
  });
}

TEST(Devices, OnlyThoseThatAreNamedAreOpened) {
  for (const auto& [named, opened] : {std::pair("all", 3U), {"0,2", 2U}, {"1", 1U}, {"3", 0U}}) {
    SCOPED_TRACE(named);
    in_child({{"EMULATOR_DEVICES", "3"}, {"DEVICES", named}}, [opened = opened] {
      const Counted counted;
      EXPECT_TRUE(Traffic::of("estate_seal")->call(0));
      EXPECT_TRUE(opened > 0 ? counted.offloaded("estate", 1) : counted.on_cpu("estate", 1, "no_device"));
      EXPECT_TRUE(eventually([&] { return driver_counts().modules == opened; }));
      EXPECT_EQ(driver_counts().contexts, opened);
    });
  }
}

TEST(Devices, OnlyTheDriverKeepsDescriptorsBetweenCalls) {
  in_child([] {
    const auto count = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
    const auto before = count();
    const auto traffic = Traffic::of("estate_seal");
    ASSERT_TRUE(traffic->is_offloaded());
    in_jobs(5, [&](std::size_t number) { EXPECT_TRUE(traffic->call(number)); });
    ASSERT_EQ(driver_counts().descriptors, 40U);
    EXPECT_TRUE(eventually([&] { return count() == before + 40; }));
  });
}

TEST(Devices, DriverThatIsTooOldIsAskedOnce) {
  in_child({{"EMULATOR_VERSION", "11040"}}, [] {
    const auto traffic = Traffic::of("estate_seal");
    const Counted counted;
    for (std::size_t number = 0; number < 10; ++number, usleep(30'000)) EXPECT_TRUE(traffic->call(number));
    EXPECT_TRUE(counted.on_cpu("estate", 10, "no_device"));
    EXPECT_EQ(counted["device_faults"], 0U);
    EXPECT_EQ(driver_counts().calls, 1U);
  });
}

TEST(Devices, DriverThatHangsOnStartingHoldsUpNoCaller) {
  in_child({{"CROSSOVER", "2"}}, [] {
    const auto traffic = Traffic::of("estate_seal");
    const Counted counted;
    convoy_emulator_inject({.kind = Fault::kHangCall});
    EXPECT_TRUE(eventually([&] { return traffic->array(0, 10) && driver_counts().hung_threads == 1; }));
    EXPECT_EQ(counted["cpu_because.starting"], counted["estate.cpu"]);
    convoy_emulator_release();
    EXPECT_TRUE(eventually([&] { return traffic->array(0, 10) && counted["estate.cuda"] > 0; }));
  });
}

TEST(Devices, ExitDoesNotWaitForAHungBatch) {
  in_child({{"DEADLINE_MS", "100"}}, [] {
    forgive_leaks();
    const auto traffic = Traffic::of("estate_seal");
    ASSERT_TRUE(traffic->comes_back());
    convoy_emulator_inject({.kind = Fault::kHangSynchronize, .times = emulator::kAlways});
    Job job([&] { traffic->call(0); });
    ASSERT_FALSE(job.step());
    ASSERT_TRUE(eventually([] { return driver_counts().hung_threads > 0; }));
    alarm(30);
    exit_child();
  });
}

// A signing job whose key the application frees at an awkward moment.
class FreedKey : public testing::Test {
 protected:
  void prepare() {
    convoy_emulator_retain_memory();
    const RsaTestKey numbers = rsa_key(1024, 65537, 1);  // Variant 0 is also the key of the self-test.
    BN_bn2lebinpad(numbers.numbers().p, prime_.data(), static_cast<int>(prime_.size()));
    const Owned<EVP_PKEY> key = rsa_pkey(numbers, convoy_library());
    context_.reset(EVP_PKEY_CTX_new_from_pkey(convoy_library(), key.get(), nullptr));
    ASSERT_EQ(EVP_PKEY_sign_init(context_.get()), 1);
    sign();
    ASSERT_GT(copies_on_the_device(), 0U);
  }

  void sign() {
    std::array<std::uint8_t, 128> signature{};
    std::size_t size = signature.size();
    EXPECT_EQ(EVP_PKEY_sign(context_.get(), signature.data(), &size, prime_.data(), 0), 1);
  }

  std::uint64_t copies_on_the_device() const {
    emulator::Matches matches{};
    convoy_emulator_search(prime_.data(), 16, matches);
    return matches.device + matches.pinned + matches.freed_device + matches.freed_pinned;
  }

  // A search must not meet a device at work.
  bool is_wiped() const {
    const std::uint64_t calls = driver_counts().calls;
    usleep(200'000);
    return driver_counts().calls == calls && copies_on_the_device() == 0;
  }

  std::array<std::uint8_t, 64> prime_{};
  Owned<EVP_PKEY_CTX> context_;  // Holds the key's last reference.
};

TEST_F(FreedKey, IsWipedWhenTheBatchOfAFreedJobComesBack) {
  in_child(quick_start(), [&] {
    forgive_leaks();
    prepare();
    convoy_emulator_inject({.kind = Fault::kHangSynchronize});
    Job job([&] { sign(); });
    ASSERT_FALSE(job.step());
    ASSERT_TRUE(eventually([] { return driver_counts().hung_threads == 1; }));
    job.free_context();
    context_.reset();
    usleep(50'000);
    convoy_emulator_release();
    EXPECT_TRUE(eventually([&] { return is_wiped(); }));
  });
}

TEST_F(FreedKey, IsWipedAfterAFaultWhileItsJobsContextLivesOn) {
  in_child(quick_start(), [&] {
    prepare();
    convoy_emulator_inject({.kind = Fault::kSkipLaunch});
    Job job([&] { sign(); });
    job.finish();
    const Counted counted;
    ASSERT_TRUE(eventually([&] { return sign(), counted["rsa_private.cuda"] > 0; }));
    context_.reset();
    EXPECT_TRUE(eventually([&] { return is_wiped(); }));
  });
}

}  // namespace
}  // namespace convoy::test
