#include "test/provider/shortage/sweep.h"

#include <gtest/gtest.h>
#include <openssl/err.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <new>
#include <thread>

#include "convoy/convoy.h"
#include "test/support/routes.h"

// The module has its own C++ runtime, so these serve only the test and the CUDA emulator. Neither is under test.
void* operator new(std::size_t size) {
  const convoy::test::Spared spared;
  return std::malloc(size);
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  const convoy::test::Spared spared;
  return std::aligned_alloc(static_cast<std::size_t>(alignment), size);
}

namespace convoy::test {
namespace {

constexpr unsigned kPatienceSeconds = 120;

// An application may give OpenSSL an allocator of its own, which need not set errno.
void* reallocate_silently(void* old, std::size_t size, const char* /*file*/, int /*line*/) {
  const int before = errno;
  void* const memory = std::realloc(old, size);
  errno = before;
  return memory;
}

void* allocate_silently(std::size_t size, const char* file, int line) {
  return reallocate_silently(nullptr, size, file, line);
}

const bool has_right_allocator = !std::getenv("CONVOY_TEST_SILENT_ALLOCATOR") ||
                                 CRYPTO_set_mem_functions(allocate_silently, reallocate_silently, nullptr) == 1;

struct Trial {
  long first;
  bool is_lasting;
};

// Shared with the processes that make the trials, any of which may die.
struct Progress {
  long allocations = -1;
  unsigned long next = 0;  // In the order of `next_trial`.
  Trial current{-1, false};
  long trials = 0;
  long errors = 0;
  double seconds_left = 0;
};

std::uint64_t counter(const std::string& name) {
  std::uint64_t value = 0;
  return convoy_counter(name.c_str(), &value) == CONVOY_OK ? value : 0;
}

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// Visits every trial once, in an order in which those so far are always spread evenly over the call.
bool next_trial(Progress& progress) {
  const unsigned long count = 2 * progress.allocations, period = std::bit_ceil(count);
  while (progress.next < period && progress.seconds_left > 0) {
    const unsigned long number = progress.next++ * (period * 618 / 1000 | 1) % period;
    if (number >= count) continue;
    progress.current = {static_cast<long>(number / 2), number % 2 == 1};
    return true;
  }
  return false;
}

class Sweeper {
 public:
  Sweeper(const Sweep& sweep, Progress& progress) : sweep_(sweep), progress_(progress) {}

  // Each of these has a process to itself, and returns what went wrong, or null.
  const char* count_allocations() {
    if (!warm_up() || attempt({LONG_MAX, false}) != Answer::kRight) return "a call was not right with memory to spare";
    progress_.allocations = allocations_;
    const bool has_route = sweep_.operation.empty() || counter(sweep_.operation + "." + route(sweep_.operation)) > 0;
    return has_route ? nullptr : "the route was not taken";
  }

  // A device is set aside for a while after a failure on its worker, so the trials then move to a new process.
  const char* make_trials() {
    if (!warm_up()) return "a call was not right with memory to spare";
    do {
      alarm(kPatienceSeconds);
      ++progress_.trials;
      const Answer answer = attempt(progress_.current);
      progress_.errors += answer == Answer::kError ? 1 : 0;
      if (answer == Answer::kWrong) return "the answer was wrong";
      const Answer next = call_();
      if (next == Answer::kWrong) return "the next answer was wrong";
      if (next == Answer::kError && !sweep_.may_break_library) return "the next call failed";
      progress_.seconds_left -= cpu_seconds() - std::exchange(charged_, cpu_seconds());
    } while (!sweep_.is_once && counter("device_faults") == 0 && next_trial(progress_));
    return nullptr;
  }

 private:
  bool warm_up() const {
    for (int i = 0; i < sweep_.warm_up; ++i) {
      if (call_() != Answer::kRight) return false;
    }
    return true;
  }

  Answer attempt(Trial trial) {
    Answer answer = Answer::kWrong;
    const auto run = [&] {
      start_shortage(trial.first, trial.is_lasting, true);
      answer = call_();
      allocations_ = end_shortage();
      ERR_clear_error();
    };
    sweep_.is_on_new_thread ? std::thread(run).join() : run();
    return answer;
  }

  const Sweep& sweep_;
  Progress& progress_;
  const Call call_ = sweep_.prepare();
  long allocations_ = 0;
  double charged_ = 0;
};

testing::AssertionResult in_new_process(const Sweep& sweep, Progress& progress, const char* (Sweeper::*step)()) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(kPatienceSeconds);
    Sweeper sweeper(sweep, progress);
    const char* const problem = (sweeper.*step)();
    if (problem) std::fprintf(stderr, "%s\n", problem);
    _exit(problem ? 1 : 0);
  }
  int status = -1;
  if (child > 0 && waitpid(child, &status, 0) == child && status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << (WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                                             : "status " + std::to_string(WEXITSTATUS(status)))
                                     << " when allocation " << progress.current.first << " of " << progress.allocations
                                     << (progress.current.is_lasting ? " and all later ones fail" : " fails");
}

}  // namespace

void expect_no_harm(const Sweep& sweep) {
  ASSERT_TRUE(has_right_allocator);
  void* const page = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(page, MAP_FAILED);
  Progress& progress = *new (page) Progress;
  const char* const seconds = std::getenv("CONVOY_TEST_SWEEP_SECONDS");
  progress.seconds_left = seconds ? std::stod(seconds) : 0.15;

  ASSERT_TRUE(in_new_process(sweep, progress, &Sweeper::count_allocations));
  ASSERT_EQ(progress.allocations > 0, sweep.allocates);
  for (int failures = 0; sweep.allocates && failures < 5 && next_trial(progress);) {
    const testing::AssertionResult result = in_new_process(sweep, progress, &Sweeper::make_trials);
    EXPECT_TRUE(result);
    failures += result ? 0 : 1;
  }
  std::printf("%ld of %ld trials, of which %ld gave an error\n", progress.trials, 2 * progress.allocations,
              progress.errors);
  munmap(page, sizeof(Progress));
}

}  // namespace convoy::test
