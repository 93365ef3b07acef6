#include "batch/system.h"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <ctime>
#include <fstream>

namespace convoy::batch {
namespace {

Seconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<Seconds>(time.tv_sec) + 1e-9 * static_cast<Seconds>(time.tv_nsec);
}

// A new thread inherits its maker's mask, so blocking here leaves no moment at which it could take a signal.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int own_fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS}) sigdelset(&blocked, own_fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

std::atomic<unsigned> generation{0};
[[maybe_unused]] const int kWatchingForks = pthread_atfork(nullptr, nullptr, [] { ++generation; });

}  // namespace

Seconds now() { return read_clock(CLOCK_MONOTONIC); }
Seconds thread_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

std::size_t available_cores() {
  cpu_set_t allowed;
  std::size_t cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency();
  std::size_t quota = 0;
  std::size_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = std::min(cores, (quota + period - 1) / period);
  }
  return std::max<std::size_t>(cores, 1);
}

std::thread start_thread(std::function<void()> body) {
  const SignalsBlocked blocked;
  return std::thread([body = std::move(body)] {
    prctl(PR_SET_NAME, "convoy");
    prctl(PR_SET_TIMERSLACK, 1000UL);  // The usual 50 us would be a large part of max_wait_us.
    body();
  });
}

unsigned thread_ordinal() {
  static std::atomic<unsigned> next{1};
  thread_local unsigned ordinal = 0;
  if (ordinal == 0) ordinal = next++;
  return ordinal - 1;
}

unsigned process_generation() { return generation.load(std::memory_order_relaxed); }

}  // namespace convoy::batch
