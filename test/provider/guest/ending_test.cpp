// Ways to end a process other than a plain exit: with its last thread, and from an ASYNC callback.
#include <dlfcn.h>
#include <openssl/async.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <mutex>
#include <thread>

#include "test/provider/robustness/child.h"
#include "test/provider/robustness/traffic.h"
#include "test/support/callers.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

constexpr int kRanToTheEnd = 42;
constexpr int kHung = -1;

std::atomic<bool> has_run_to_the_end = false;

// Runs the body as a child's main thread, and returns the child's status. It forks from a thread of its own, since
// GoogleTest's frames would catch pthread_exit.
int status_of_program(const std::function<void()>& main) {
  std::fflush(nullptr);
  pid_t child = 0;
  std::thread([&] {
    child = fork();
    if (child != 0) return;
    std::atexit([] { _exit(has_run_to_the_end && !testing::Test::HasFailure() ? kRanToTheEnd : 1); });
    main();
    pthread_exit(nullptr);
  }).join();
  int status = 0;
  for (int tries = 0; tries < 4; ++tries) {  // An OpenCL driver may first have to compile the kernel.
    if (eventually([&] { return waitpid(child, &status, WNOHANG) == child; })) return WEXITSTATUS(status);
  }
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  return kHung;
}

// It outlives the main thread.
const Traffic& traffic_that_has_started_the_device() {
  const Traffic& traffic = *Traffic::of("estate_open").release();
  EXPECT_TRUE(traffic.is_offloaded());
  return traffic;
}

// Leaves a job paused, whose callback will run on another thread.
void call_back_later(const Traffic& traffic, const std::function<void()>& callback) {
  const auto call = [](void* function) { return (*static_cast<std::function<void()>*>(function))(), 1; };
  for (bool is_paused = false; !is_paused;) {
    Job& job = *new Job([&] { traffic.call(0); });
    ASYNC_WAIT_CTX_set_callback(job.context(), call, new std::function(callback));
    is_paused = !job.step();
  }
}

// The body runs on a thread of its own, once the main one has ended.
void after_main_thread(const std::function<void()>& body) {
  std::thread([body] {
    const std::string status = "/proc/self/task/" + std::to_string(getpid()) + "/stat";
    EXPECT_TRUE(eventually([&] {
      std::string line;
      return std::getline(std::ifstream(status), line) && line.find(") Z ") != std::string::npos;
    }));
    body();
  }).detach();
}

TEST(MainThreadHasEnded, SoAutoStartsNoDriverAndTheProcessEndsWithItsLastThread) {
  const auto main = [] {
    setenv("CONVOY_BACKEND", "auto", 1);
    after_main_thread([] {
      const auto traffic = Traffic::of("estate_open");
      const Counted counted;
      EXPECT_TRUE(traffic->call(0) && counted.on_cpu("estate", 1, "no_device"));
      has_run_to_the_end = !dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    });
  };
  EXPECT_EQ(status_of_program(main), kRanToTheEnd);
}

TEST(MainThreadHasEnded, AndThreadsThatHelpedWithAnArrayDoNotKeepTheProcessAlive) {
  const auto main = [] {
    setenv("CONVOY_BACKEND", "vector", 1);
    const Counted counted;
    has_run_to_the_end = Traffic::of("ecdsa_verify")->array(0, 2000);
    EXPECT_GT(counted["ecdsa_verify.vector"], 0U);
  };
  EXPECT_EQ(status_of_program(main), kRanToTheEnd);
}

TEST(MainThreadHasEnded, AndANamedDriverStillServesUntilTheProgramExits) {
  const auto main = [] {
    after_main_thread([] {
      has_run_to_the_end = Traffic::of("estate_open")->is_offloaded();
      std::exit(0);
    });
  };
  EXPECT_EQ(status_of_program(main), kRanToTheEnd);
}

TEST(Callback, MayCallExit) {
  const auto main = [] {
    call_back_later(traffic_that_has_started_the_device(), [] {
      has_run_to_the_end = true;
      std::exit(0);
    });
    pause();
  };
  EXPECT_EQ(status_of_program(main), kRanToTheEnd);
}

TEST(Callback, MayWaitForALockThatTheExitingThreadHolds) {
  const auto main = [] {
    std::mutex mutex;
    const std::lock_guard held(mutex);
    call_back_later(traffic_that_has_started_the_device(), [&] {
      has_run_to_the_end = true;
      mutex.lock();
    });
    EXPECT_TRUE(eventually([] { return has_run_to_the_end.load(); }));
    std::exit(0);
  };
  EXPECT_EQ(status_of_program(main), kRanToTheEnd);
}

}  // namespace
}  // namespace convoy::test
