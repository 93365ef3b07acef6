// What applications do to their process: forking, sandboxing, signals, unloading and exiting. Each test has a process
// of its own, so this program's first process never loads Convoy.
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <list>
#include <thread>

#include "core/engine/system.h"
#include "core/rsa/workload.h"
#include "test/provider/robustness/child.h"
#include "test/provider/robustness/traffic.h"
#include "test/support/callers.h"
#include "test/support/data.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

// Where the operation does not matter, ESTATE's is used: its kernel is the quickest to start.
std::unique_ptr<Traffic> quick_traffic() { return Traffic::of("estate_open"); }

// Calls from this thread, from jobs and from an array: 12 in all.
constexpr std::size_t kCalls = 12;
void call_every_way(const Traffic& traffic) {
  EXPECT_TRUE(traffic.call(0));
  in_jobs(5, [&](std::size_t number) { EXPECT_TRUE(traffic.call(number)); });
  EXPECT_TRUE(traffic.array(0, 6));
}

void expect_offloaded(const Traffic& traffic) {
  const Counted counted;
  call_every_way(traffic);
  EXPECT_TRUE(counted.offloaded(traffic.operation, kCalls));
}

void expect_on_cpu(const Traffic& traffic, const char* reason) {
  const Counted counted;
  call_every_way(traffic);
  EXPECT_TRUE(counted.on_cpu(traffic.operation, kCalls, reason));
}

void expect_forked(const Traffic& traffic) {
  forgive_leaks();
  expect_on_cpu(traffic, "forked");
}

TEST(Fork, BeforeUseLeavesEveryProcessADevice) {
  in_child([] {
    const auto traffic = quick_traffic();
    EXPECT_EQ(Counted()["estate.cpu"], 0U);  // Reading a counter makes the engine.
    in_child([&] {
      in_child([&] { expect_offloaded(*traffic); });
      expect_offloaded(*traffic);
    });
    expect_offloaded(*traffic);
  });
}

TEST(Fork, ChildAndGrandchildOfGpuUserFinishOnCpu) {
  in_child([] {
    const auto traffic = Traffic::of("ecdsa_verify");
    ASSERT_TRUE(traffic->is_offloaded());
    in_child([&] {
      in_child([&] { expect_forked(*traffic); });
      expect_forked(*traffic);
      in_child([&] { expect_forked(*traffic); });
    });
    expect_offloaded(*traffic);
  });
}

TEST(Fork, ThatRunsNoHandlersIsNoticedToo) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' allocators need the handlers";
  in_child([] {
    const auto traffic = quick_traffic();
    const Counted counted;
    EXPECT_TRUE(traffic->array(0, 6) && counted.offloaded("estate", 6));
    const pid_t child = _Fork();
    if (child == 0) {
      alarm(60);  // Its parent's workers would never answer.
      expect_forked(*traffic);
      _exit(HasFailure() ? 1 : 0);
    }
    int status = -1;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
  });
}

// The other threads bring arrays, which take none of OpenSSL's locks. A child could not be blamed for finding those
// held.
TEST(Fork, WhileOtherThreadsAreMidCallHarmsNeitherSide) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' allocators are not safe against such a fork";
  in_child([] {
    const auto traffic = quick_traffic();
    ASSERT_TRUE(traffic->array(0, 1));
    const Counted counted;
    std::atomic<std::size_t> calls = 0;
    {
      std::vector<std::jthread> callers(4);
      for (std::jthread& caller : callers) {
        caller = std::jthread([&](const std::stop_token& stop) {
          while (!stop.stop_requested()) EXPECT_TRUE(traffic->array(calls++, 1));
        });
      }
      ASSERT_TRUE(eventually([&] { return calls > 4; }));
      for (int i = 0; i < 30; ++i) in_child([&] { expect_forked(*traffic); });
    }
    EXPECT_TRUE(counted.offloaded("estate", calls));
  });
}

TEST(Fork, PausedJobFinishesInBothProcesses) {
  in_child([] {
    const auto traffic = quick_traffic();
    ASSERT_TRUE(traffic->is_offloaded());
    const Counted counted;
    Job job([&] { EXPECT_TRUE(traffic->call(0) && traffic->call(1)); });
    ASSERT_FALSE(job.step());
    in_child([&] {
      forgive_leaks();
      const Counted in_this_process;
      EXPECT_TRUE(job.step());
      EXPECT_TRUE(in_this_process.on_cpu("estate", 1, "forked"));  // A call counts in the process where it began.
    });
    job.finish();
    EXPECT_TRUE(counted.offloaded("estate", 2));
  });
}

// The child tests its vector lanes with them.
TEST(Fork, WhileAWorkerMakesKnownAnswersLeavesTheChildItsOwn) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' allocators are not safe against such a fork";
  in_child([] {
    const auto* workload = rsa::RsaWorkload::of(rsa::RsaKind::kPublic, 8192);
    const auto make_request = [&] {
      engine::RequestBuffer requests;
      workload->add_known_request(0, requests);
      EXPECT_EQ(requests.size(), 1U);
    };
    const std::jthread worker(make_request);
    for (const clock_t start = clock(); clock() < start + CLOCKS_PER_SEC / 1000;) usleep(100);
    in_child(make_request);
  });
}

TEST(Sandbox, WithoutThreadsTheCpuAnswersUntilTheyAreAllowed) {
  in_child([] {
    const auto traffic = quick_traffic();
    {
      const ThreadsForbidden forbidden;
      expect_on_cpu(*traffic, "no_resources");
      EXPECT_TRUE(traffic->array(0, 20'000));
    }
    EXPECT_TRUE(traffic->comes_back());
  });
}

// Nothing shows that the jobs of one thread overlap unless the router goes on pausing them to look.
TEST(Sandbox, JobsFindTheDeviceOnceThreadsAreAllowed) {
  in_child({{"CROSSOVER", "2"}}, [] {
    const auto traffic = quick_traffic();
    const Counted counted;
    const auto comes_to_count = [&](const std::string& counter) {
      return eventually([&] {
        in_jobs(4, [&](std::size_t number) { EXPECT_TRUE(traffic->call(number)); });
        return counted[counter] > 0;
      });
    };
    {
      const ThreadsForbidden forbidden;
      ASSERT_TRUE(comes_to_count("cpu_because.no_resources"));
      usleep(250'000);  // Long enough for the router to forget how many jobs there were.
    }
    EXPECT_TRUE(comes_to_count("estate." + route()));
  });
}

TEST(Sandbox, InAnEmptyRootTheCpuAnswers) {
  if (geteuid() != 0) GTEST_SKIP() << "only root may call chroot";
  std::string root = testing::TempDir() + "convoy-root-XXXXXX";
  ASSERT_TRUE(mkdtemp(root.data()));
  in_child([&] {
    forgive_leaks();  // The check needs /proc.
    std::vector<std::unique_ptr<Traffic>> all;
    for (const char* kind : kTrafficKinds) all.push_back(Traffic::of(kind));
    ASSERT_TRUE(chroot(root.c_str()) == 0 && chdir("/") == 0);
    for (const auto& traffic : all) expect_on_cpu(*traffic, "no_device");
  });
  rmdir(root.c_str());
}

// Makes calls while a new pipe has the lowest free numbers, and sees that it is left alone and nothing else stays open.
void expect_reused_numbers_left_alone(const Traffic& traffic) {
  int ends[2];
  ASSERT_EQ(pipe2(ends, O_NONBLOCK), 0);
  ASSERT_TRUE(traffic.is_offloaded());  // The driver opens what it keeps. test/gpu/faults checks that Convoy adds none.
  const std::set<int> kept = open_descriptors();
  expect_offloaded(traffic);
  char byte = 0;
  EXPECT_EQ(read(ends[0], &byte, 1), -1) << "the pipe was written to or closed";
  EXPECT_EQ(errno, EAGAIN);
  EXPECT_TRUE(eventually([&] { return open_descriptors() == kept; }));
}

// No driver survives the closing of its own descriptors, so only those of Convoy's calls are reused after use.
TEST(Sandbox, DescriptorsMayBeClosedBeforeUseAndTheirNumbersReusedAfter) {
  in_child({{"WAIT_DESCRIPTOR", "shared"}}, [] {
    const auto traffic = quick_traffic();
    closefrom(STDERR_FILENO + 1);
    for (const char* moment : {"before use", "after use"}) {
      SCOPED_TRACE(moment);
      expect_reused_numbers_left_alone(*traffic);
    }
  });
}

TEST(Descriptors, JobsThatGetNoneRunOnTheCpu) {
  if (kIsSanitized) GTEST_SKIP() << "UBSan needs descriptors of its own";
  in_child([] {
    const auto traffic = quick_traffic();
    ASSERT_TRUE(traffic->is_offloaded());
    const Counted counted;
    std::list<Job> jobs;
    {
      const DescriptorsLeft few(3);
      for (std::size_t i = 0; i < 10; ++i) jobs.emplace_back([&, i] { EXPECT_TRUE(traffic->call(i)); }).step();
    }
    for (Job& job : jobs) job.finish();
    EXPECT_EQ(counted["estate." + route()], 3U);
    EXPECT_EQ(counted["cpu_because.no_resources"], 7U);
  });
}

// The burst of jobs that uses them up is also what starts the search for a driver.
TEST(Descriptors, DriverThatCouldNotBeOpenedIsFoundLater) {
  if (kIsSanitized) GTEST_SKIP() << "UBSan needs descriptors of its own";
  in_child([] {
    const auto traffic = quick_traffic();
    {
      const DescriptorsLeft none(0);
      EXPECT_FALSE(traffic->is_offloaded());
    }
    EXPECT_TRUE(traffic->comes_back());
  });
}

std::atomic<int> signals_handled = 0;

// Without SA_RESTART, so that the signal interrupts whatever waits.
void count_signal(int number) {
  struct sigaction action {};
  action.sa_handler = [](int) { ++signals_handled; };
  sigaction(number, &action, nullptr);
}

TEST(Signals, AreNeverTakenByWorkersOrTheirDrivers) {
  in_child([] {
    const auto traffic = quick_traffic();
    ASSERT_TRUE(traffic->is_offloaded());
    sigset_t awaited;
    sigemptyset(&awaited);
    constexpr int kSignals[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD};
    for (const int number : kSignals) sigaddset(&awaited, number);
    sigset_t own;
    pthread_sigmask(SIG_BLOCK, &awaited, &own);
    EXPECT_FALSE(sigismember(&own, SIGTERM)) << "starting the workers changed the caller's mask";
    for (const int number : kSignals) {
      count_signal(number);
      kill(getpid(), number);
    }
    expect_offloaded(*traffic);
    sigset_t pending;
    sigpending(&pending);
    for (const int number : kSignals) EXPECT_TRUE(sigismember(&pending, number)) << number;
    EXPECT_EQ(signals_handled, 0);
  });
}

TEST(Signals, DoNotEndACallersWaitEarly) {
  in_child([] {
    const auto traffic = quick_traffic();
    ASSERT_TRUE(traffic->is_offloaded());
    count_signal(SIGURG);
    const std::jthread pest([caller = pthread_self()](const std::stop_token& stop) {
      for (; !stop.stop_requested(); usleep(50)) pthread_kill(caller, SIGURG);
    });
    const Counted counted;
    std::size_t calls = 0;
    for (; calls < 50 || signals_handled < 200; calls += 2)
      ASSERT_TRUE(traffic->call(calls) && traffic->array(calls, 1));
    EXPECT_TRUE(counted.offloaded("estate", calls));
  });
}

// Leaves jobs paused in their calls, and exits a moment later from this thread or another.
void exit_among_paused_jobs(const Traffic& traffic, useconds_t delay, bool is_from_this_thread) {
  forgive_leaks();
  std::list<Job> jobs;
  for (std::size_t i = 0; i < 20; ++i) ASSERT_FALSE(jobs.emplace_back([&, i] { traffic.call(i); }).step());
  usleep(delay);
  if (is_from_this_thread) exit_child();
  std::thread(exit_child).join();
}

class Exit : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(, Exit, testing::Bool(), [](auto is_main) { return is_main.param ? "Main" : "OtherThread"; });

TEST_P(Exit, WithBatchesInFlightIsClean) {
  in_child([] {
    const auto traffic = Traffic::of("rsa_private");
    ASSERT_TRUE(traffic->is_offloaded());
    exit_among_paused_jobs(*traffic, 1000, GetParam());
  });
}

// The handler stands for one that an OpenCL compiler registers as it works.
TEST(ExitOfTheMainThread, StopsTheWorkersBeforeTheNewestHandlerRuns) {
  in_child([] {
    static const Traffic* const traffic = quick_traffic().release();
    ASSERT_TRUE(traffic->is_offloaded());
    std::atexit([] { _exit(traffic->is_offloaded() ? 1 : 0); });
  });
}

TEST(ExitOfACaller, IsNotConfusedWithTheEndOfItsThread) {
  in_child([] {
    const auto traffic = quick_traffic();
    std::thread([&] { EXPECT_TRUE(traffic->is_offloaded()); }).join();
    expect_offloaded(*traffic);
  });
}

TEST_P(Exit, WhileTheDriverIsStartingIsClean) {
  if (!GetParam() && route() == "opencl") {
    GTEST_SKIP() << "a known limit: the exit handlers that PoCL registers as it loads run before ours, if the thread "
                    "that exits is not the main one";
  }
  for (const useconds_t delay : {0, 500, 2000, 8000, 30'000, 100'000}) {
    in_child([&] { exit_among_paused_jobs(*quick_traffic(), delay, GetParam()); });
  }
}

// OpenSSL's own clean-up would pull the library from under these threads, so such a program turns it off.
TEST_P(Exit, WhileOtherThreadsGoOnCallingIsClean) {
  in_child([] {
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
    const auto traffic = quick_traffic();
    ASSERT_TRUE(traffic->is_offloaded());
    for (int i = 0; i < 4; ++i) {
      std::thread([&] {
        for (std::size_t number = 0; traffic->call(number) && traffic->array(number, 3);) ++number;
        std::abort();
      }).detach();
    }
    exit_among_paused_jobs(*traffic, 20'000, GetParam());
  });
}

// Each stream allocates at its own first batch, and nothing says which stream takes a batch. So there is only one.
TEST(Unloading, ThousandCyclesLeaveNoThreadDescriptorOrMemory) {
  in_child({{"OPERATIONS", "estate"}, {"TUNE_STREAMS", "1"}}, [] {
    const auto cycle = [](std::size_t number) {
      const Owned<OSSL_LIB_CTX> library(OSSL_LIB_CTX_new());
      // Not by a configuration file, since OpenSSL keeps a little of each that it reads.
      const Owned<OSSL_PROVIDER> ours(OSSL_PROVIDER_load(library.get(), build_file("convoy.so").c_str()));
      const Owned<OSSL_PROVIDER> theirs(OSSL_PROVIDER_load(library.get(), "default"));
      ASSERT_TRUE(ours && EVP_set_default_properties(library.get(), "?provider=convoy"));
      ASSERT_TRUE(Traffic::of("estate_seal", library.get())->call(number));
      ASSERT_TRUE(Traffic::of("ecdsa_verify", library.get())->call(number));
    };
    const std::size_t cycles = kIsSanitized ? 50 : 1000;
    const Counted counted;
    cycle(0);
    const std::size_t threads = convoy_threads().size();
    const std::set<int> descriptors = open_descriptors();
    const std::size_t heap = heap_bytes();
    for (std::size_t number = 1; number < cycles; ++number) cycle(number);
    EXPECT_TRUE(counted.offloaded("estate", cycles));
    EXPECT_TRUE(counted.on_cpu("ecdsa_verify", cycles, "disabled"));
    EXPECT_EQ(convoy_threads().size(), threads);
    EXPECT_EQ(open_descriptors(), descriptors);
    EXPECT_LE(heap_bytes(), heap + (24 << 10));  // One lost block of the smallest size in each cycle would be more.
  });
}

// How often each of Convoy's threads has been switched out, and the clock ticks for which it has run.
std::string activity_of_workers() {
  constexpr int kUserTimeField = 14;
  std::string activity;
  for (const std::string& thread : convoy_threads()) {
    std::ifstream status(thread + "/status");
    for (std::string line; std::getline(status, line);) {
      if (line.find("ctxt_switches") != std::string::npos) activity += line;
    }
    std::ifstream times(thread + "/stat");
    std::string field;
    for (int number = 1; number <= kUserTimeField + 1 && times >> field; ++number) {
      if (number >= kUserTimeField) activity += " " + field;
    }
  }
  return activity;
}

// Whether none of them was woken, and none ran, during a second.
bool are_workers_still() {
  const std::string before = activity_of_workers();
  sleep(1);
  return activity_of_workers() == before;
}

// With a measured crossover and a limit on load, which both keep timers.
TEST(Idle, ProcessUsesNoCpu) {
  if (kIsSanitized) GTEST_SKIP() << "ThreadSanitizer has a thread that ticks";
  in_child({{"CROSSOVER", "auto"}, {"MAX_GPU_LOAD", "50"}}, [] {
    const auto traffic = Traffic::of("rsa_private");
    // A driver starts only once the work takes a quarter of a core. On a busy machine, one thread may never get that.
    ASSERT_TRUE(eventually([&] {
      in_threads(64, [&](std::size_t number) { EXPECT_TRUE(traffic->call(number) && traffic->array(number, 200)); });
      return convoy_threads().size() > 3;
    }));
    EXPECT_TRUE(eventually(are_workers_still));
  });
}

}  // namespace
}  // namespace convoy::test
