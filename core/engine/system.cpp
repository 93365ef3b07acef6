#include "core/engine/system.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <ctime>
#include <fstream>
#include <thread>

#include "core/base/cancellation.h"

namespace convoy::engine {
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

thread_local bool is_own_thread = false;

}  // namespace

Seconds now() { return read_clock(CLOCK_MONOTONIC); }
Seconds thread_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

std::size_t available_cores() {
  const CancellationDeferred deferred;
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

unsigned current_core() { return static_cast<unsigned>(sched_getcpu()); }

Thread::Lent::Lent() {
  if (is_own_thread) prctl(PR_SET_NAME, "convoy-callback");
}

Thread::Lent::~Lent() {
  if (is_own_thread) prctl(PR_SET_NAME, kName);
}

struct Thread::Handle {
  std::thread thread;
};

Thread::Thread(std::function<void()> body) : handle_(std::make_unique<Handle>()) {
  const SignalsBlocked blocked;
  handle_->thread = std::thread([body = std::move(body)] {
    is_own_thread = true;
    prctl(PR_SET_NAME, kName);
    prctl(PR_SET_TIMERSLACK, 1000UL);  // The usual 50 us would be a large part of max_wait_us.
    body();
  });
}

Thread::Thread(Thread&& other) noexcept = default;

Thread::~Thread() {
  if (handle_ && handle_->thread.joinable()) handle_->thread.detach();
}

void Thread::join() {
  const CancellationDeferred deferred;
  handle_->thread.join();
}

// Not std::atomic::wait, which first yields several times: that costs many threads more than the sleep does.
void sleep_on(Futex& word, std::uint32_t expected, Seconds until) {
  timespec end{};
  if (until != kForever) {
    end.tv_sec = static_cast<time_t>(until);
    end.tv_nsec = static_cast<long>((until - std::floor(until)) * 1e9);
  }
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, until == kForever ? nullptr : &end, nullptr,
          FUTEX_BITSET_MATCH_ANY);
}

void wake_sleepers(Futex& word, int most) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, most, nullptr, nullptr, 0); }

unsigned thread_ordinal() {
  static std::atomic<unsigned> next{1};
  thread_local unsigned ordinal = 0;
  if (ordinal == 0) ordinal = next++;
  return ordinal - 1;
}

}  // namespace convoy::engine
