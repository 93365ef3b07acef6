// What applications do to ASYNC jobs that are paused within real EVP calls, and the jobs' small stacks.
#include <openssl/async.h>
#include <unistd.h>

#include <atomic>
#include <list>

#include "test/provider/robustness/child.h"
#include "test/provider/robustness/traffic.h"
#include "test/support/callers.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

class PausedJob : public testing::TestWithParam<const char*> {
 protected:
  static void with_traffic(const std::function<void(const Traffic&)>& body) {
    in_child({{"WAIT_DESCRIPTOR", GetParam()}}, [&] {
      const auto traffic = Traffic::of("estate_open");
      ASSERT_TRUE(traffic->is_offloaded());
      body(*traffic);
    });
  }
};
INSTANTIATE_TEST_SUITE_P(, PausedJob, testing::Values("per_job", "shared"), [](auto name) { return name.param; });

// The delays free some while they are queued, some on the device, and some when they have been answered.
TEST_P(PausedJob, ThatIsFreedLeavesNoDescriptorAndHarmsNoOther) {
  with_traffic([](const Traffic& traffic) {
    forgive_leaks();  // OpenSSL cannot free a paused job's stack.
    const std::set<int> descriptors = open_descriptors();
    const Counted counted;
    for (std::size_t round = 0; round < 40; ++round) {
      Job doomed([&] { traffic.call(0); });
      Job neighbour([&] { EXPECT_TRUE(traffic.call(round)); });
      ASSERT_FALSE(doomed.step() || neighbour.step());
      usleep(static_cast<useconds_t>(3 * round * round));
      doomed.free_context();
      neighbour.finish();
    }
    EXPECT_TRUE(counted.offloaded("estate", 40));
    EXPECT_TRUE(eventually([&] { return open_descriptors() == descriptors; }));
  });
}

TEST_P(PausedJob, ThatIsFreedIsNeverCalledBack) {
  with_traffic([](const Traffic& traffic) {
    forgive_leaks();
    const auto expect_alive = [](void* is_freed) {
      EXPECT_FALSE(*static_cast<std::atomic<bool>*>(is_freed));
      return 1;
    };
    std::list<std::atomic<bool>> are_freed;
    std::size_t paused = 0;
    for (useconds_t delay = 0; delay < 2000; delay += 50) {
      Job doomed([&] { traffic.call(0); });
      ASYNC_WAIT_CTX_set_callback(doomed.context(), expect_alive, &are_freed.emplace_back(false));
      paused += doomed.step() ? 0 : 1;  // One that is answered before it can pause goes straight on.
      usleep(delay);
      doomed.free_context();
      are_freed.back() = true;
    }
    EXPECT_GT(paused, 0U);
    EXPECT_TRUE(traffic.is_offloaded());
  });
}

TEST_P(PausedJob, ThatIsResumedEarlyStillGetsItsOwnAnswer) {
  with_traffic([](const Traffic& traffic) {
    const Counted counted;
    std::size_t calls = 0;
    std::list<Job> jobs;
    for (int i = 0; i < 8; ++i) {
      jobs.emplace_back([&] {
        while (calls < 200) EXPECT_TRUE(traffic.call(calls++));
      });
    }
    for (; !jobs.empty(); usleep(10)) jobs.remove_if(std::mem_fn(&Job::step));
    EXPECT_TRUE(counted.offloaded("estate", 200));
  });
}

TEST_P(PausedJob, IsNotPausedWhilePausesAreBlocked) {
  with_traffic([](const Traffic& traffic) {
    const Counted counted;
    Job job([&] {
      ASYNC_block_pause();
      EXPECT_TRUE(traffic.call(0) && traffic.call(1) && traffic.array(0, 2));
      ASYNC_unblock_pause();
    });
    EXPECT_TRUE(job.step());
    EXPECT_TRUE(counted.offloaded("estate", 4));
  });
}

// A job has 32 KB, and a TLS handshake takes up to half before it reaches us.
constexpr std::size_t kStackLeftByTls = 16 << 10;

// Paints the job's stack, makes a call, and sees how much paint is gone. That includes OpenSSL's own frames.
std::size_t stack_used_by_a_call(const Traffic& traffic) {
  constexpr std::size_t kPainted = 28 << 10;
  constexpr std::size_t kOwnFrame = 256;
  constexpr std::uint8_t kPaint = 0xA5;
  std::size_t untouched = 0;
  Job job([&] {
    volatile std::uint8_t* bottom = static_cast<std::uint8_t*>(__builtin_frame_address(0)) - kPainted;
    for (std::size_t i = 0; i < kPainted - kOwnFrame; ++i) bottom[i] = kPaint;
    const bool is_right = traffic.call(0);
    while (bottom[untouched] == kPaint) ++untouched;
    EXPECT_TRUE(is_right);
  });
  job.finish();
  std::printf("%s used %zu bytes of stack\n", traffic.operation.c_str(), kPainted - untouched);
  return kPainted - untouched;
}

class JobStack : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (kIsSanitized) GTEST_SKIP() << "sanitizers make frames larger";
  }
};
INSTANTIATE_TEST_SUITE_P(, JobStack, testing::ValuesIn(kTrafficKinds), [](auto kind) { return kind.param; });

// The first call also makes the engine, starts its threads, and resolves the C++ library's symbols.
TEST_P(JobStack, HoldsTheFirstCall) {
  in_child([] {
    const auto traffic = Traffic::of(GetParam());
    EXPECT_LT(stack_used_by_a_call(*traffic), kStackLeftByTls);
    EXPECT_TRUE(traffic->is_offloaded());
  });
}

// The deepest path: an exception, a line in the log, and then the default provider.
TEST_P(JobStack, HoldsAFirstCallThatCannotStartAThread) {
  in_child({{"LOG", "stderr"}}, [] {
    const auto traffic = Traffic::of(GetParam());
    const ThreadsForbidden forbidden;
    EXPECT_LT(stack_used_by_a_call(*traffic), kStackLeftByTls);
    EXPECT_FALSE(traffic->is_offloaded());
  });
}

}  // namespace
}  // namespace convoy::test
