// Faults of the driver and the device, under EVP and the batch API: no answer is wrong, no call is lost, and the device
// comes back. Each fault gets a process of its own, because the pause before a retry doubles with every fault.
#include <unistd.h>

#include <string>
#include <tuple>

#include "test/gpu/faults/emulator.h"
#include "test/provider/robustness/traffic.h"
#include "test/support/callers.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

enum class Interface { kEvp, kArray };

class Faults : public testing::TestWithParam<std::tuple<const char*, Interface>> {
 protected:
  static constexpr std::size_t kCalls = 2;

  // Every round has other inputs than the one before. EVP's calls come from jobs, and make one batch unless delayed.
  void round() {
    const Counted counted;
    if (std::get<Interface>(GetParam()) == Interface::kArray) {
      EXPECT_TRUE(traffic_->array(next_, kCalls));
    } else {
      in_jobs(kCalls, [&](std::size_t i) { EXPECT_TRUE(traffic_->call(next_ + i)); });
    }
    next_ += kCalls + 1;
    EXPECT_EQ(counted[traffic_->operation + ".cuda"] + counted[traffic_->operation + ".cpu"], kCalls);
  }

  void in_fresh_process(const Variables& variables, const std::function<void()>& body) {
    in_child(quick_start(variables), [&] {
      traffic_ = Traffic::of(std::get<const char*>(GetParam()));
      body();
      traffic_.reset();
    });
  }

  // Leaves results in the memory of each stream, for a later batch to mistake for its own.
  void warm_up() {
    const Counted counted;
    for (int i = 0; i < 4; ++i) round();
    ASSERT_TRUE(counted.offloaded(traffic_->operation, 4 * kCalls));
  }

  // Goes on until the fault has struck, which may take a stream's turn or two.
  void suffer(const Fault& fault) {
    convoy_emulator_inject(fault);
    for (int i = 0; i < 8 && driver_counts().faults_fired == 0; ++i) round();
    ASSERT_GT(driver_counts().faults_fired, 0U);
  }

  void expect_caught(const Fault& fault, const Variables& variables = {}) {
    in_fresh_process(variables, [&] {
      warm_up();
      const Counted counted;
      suffer(fault);
      EXPECT_GE(counted["device_faults"], 1U);
      EXPECT_GE(counted["cpu_because.fault"], 1U);
      EXPECT_TRUE(traffic_->comes_back());
      convoy_emulator_release();
      round();
    });
  }

  // For a fault that may strike where it does no harm.
  void expect_survived(const Fault& fault) {
    suffer(fault);
    convoy_emulator_reset();
    EXPECT_TRUE(traffic_->comes_back());
    round();
  }

  // How many calls of the driver `body` makes, in a fresh process.
  std::uint64_t driver_calls_of(const std::function<void()>& before, const std::function<void()>& body) {
    int ends[2];
    EXPECT_EQ(pipe(ends), 0);
    std::uint64_t calls = 0;
    in_fresh_process({}, [&] {
      before();
      calls = driver_counts().calls;
      body();
      calls = driver_counts().calls - calls;
      EXPECT_GT(write(ends[1], &calls, sizeof calls), 0);
    });
    close(ends[1]);
    EXPECT_GT(read(ends[0], &calls, sizeof calls), 0);
    close(ends[0]);
    std::printf("%lu calls of the driver\n", calls);
    return calls;
  }

  std::uint64_t driver_calls_of_a_batch() {
    return driver_calls_of([&] { warm_up(); }, [&] { traffic_->call(0); });
  }

  std::unique_ptr<Traffic> traffic_;
  std::size_t next_ = 0;
};

std::string name_of(const testing::TestParamInfo<Faults::ParamType>& info) {
  return std::get<const char*>(info.param) +
         std::string(std::get<Interface>(info.param) == Interface::kEvp ? "_evp" : "_array");
}

// Each operation and each interface, though not every pair.
const auto kSomePairs = testing::Values(
    Faults::ParamType("ecdsa_verify", Interface::kEvp), Faults::ParamType("rsa_public", Interface::kArray),
    Faults::ParamType("rsa_private", Interface::kEvp), Faults::ParamType("estate_seal", Interface::kArray),
    Faults::ParamType("estate_open", Interface::kEvp));
INSTANTIATE_TEST_SUITE_P(, Faults, kSomePairs, name_of);

TEST_P(Faults, LostUploadIsCaught) { expect_caught({.kind = Fault::kSkipUpload}); }
TEST_P(Faults, LostLaunchIsCaught) { expect_caught({.kind = Fault::kSkipLaunch}); }
TEST_P(Faults, StaleResultIsCaught) { expect_caught({.kind = Fault::kSkipDownload}); }

// The device comes back while the thread is still stuck, and is not disturbed when that wakes.
TEST_P(Faults, HangIsGivenUpOn) {
  in_fresh_process({{"DEADLINE_MS", "100"}}, [&] {
    ASSERT_TRUE(traffic_->comes_back());
    const Counted counted;
    suffer({.kind = Fault::kHangSynchronize});
    EXPECT_GE(counted["cpu_because.fault"], 1U);
    EXPECT_TRUE(traffic_->comes_back());
    EXPECT_EQ(driver_counts().hung_threads, 1U);
    convoy_emulator_release();
    round();
  });
}

TEST_P(Faults, FatalErrorLeavesTheCpuToAnswer) {
  constexpr int kIllegalAddress = 700;
  in_fresh_process({}, [&] {
    round();
    suffer({.kind = Fault::kFatalCall, .nth = 4, .error = kIllegalAddress});
    ASSERT_TRUE(eventually([] { return driver_counts().contexts == 0; }));
    const std::uint64_t calls = driver_counts().calls;
    const Counted counted;
    for (int i = 0; i < 3; ++i, usleep(50'000)) round();
    EXPECT_TRUE(counted.on_cpu(traffic_->operation, 3 * kCalls, "fault"));
    EXPECT_EQ(driver_counts().calls, calls);
  });
}

// These take a process for each place that a fault can strike.
class Sweep : public Faults {};
INSTANTIATE_TEST_SUITE_P(, Sweep, testing::Values(Faults::ParamType("estate_open", Interface::kArray)), name_of);
INSTANTIATE_TEST_SUITE_P(Slow, Sweep,
                         testing::Values(Faults::ParamType("ecdsa_verify", Interface::kArray),
                                         Faults::ParamType("rsa_public", Interface::kEvp),
                                         Faults::ParamType("rsa_private", Interface::kArray),
                                         Faults::ParamType("estate_seal", Interface::kEvp)),
                         name_of);

// From cuInit to the end of the first batch. Two batches may be in flight, and both be thrown away.
TEST_P(Sweep, FailureOfAnyDriverCallIsSurvived) {
  const std::uint64_t calls = driver_calls_of([] {}, [&] { round(); });
  ASSERT_GT(calls, 20U);
  for (std::uint64_t nth = 1; nth <= calls && !HasFailure(); ++nth) {
    SCOPED_TRACE(nth);
    in_fresh_process({}, [&] {
      const Counted counted;
      expect_survived({.kind = Fault::kFailCall, .nth = nth});
      EXPECT_GE(counted["device_faults"], 1U);
    });
  }
}

TEST_P(Sweep, HangInAnyDriverCallOfABatchIsSurvived) {
  const std::uint64_t calls = driver_calls_of_a_batch();
  ASSERT_GT(calls, 5U);
  for (std::uint64_t nth = 1; nth <= calls && !HasFailure(); ++nth) {
    SCOPED_TRACE(nth);
    in_fresh_process({{"DEADLINE_MS", "50"}}, [&] {
      ASSERT_TRUE(traffic_->comes_back());
      expect_survived({.kind = Fault::kHangCall, .nth = nth});
    });
  }
}

// A flip may hit padding, or a part of the input that no answer depends on, so only some need be caught.
TEST_P(Sweep, FlippedBitGivesNoWrongAnswer) {
  for (const Fault::Kind kind : {Fault::kFlipUpload, Fault::kFlipDownload}) {
    for (std::uint64_t bit = 5; bit < 8000 && !HasFailure(); bit += 997) {
      SCOPED_TRACE(testing::Message() << kind << " " << bit);
      in_fresh_process({}, [&] {
        round();
        expect_survived({.kind = kind, .bit = bit});
      });
    }
  }
}

}  // namespace
}  // namespace convoy::test
