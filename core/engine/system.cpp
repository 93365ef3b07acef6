#include "core/engine/system.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

namespace convoy::engine {
namespace {

Seconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<Seconds>(time.tv_sec) + 1e-9 * static_cast<Seconds>(time.tv_nsec);
}

}  // namespace

Seconds now() { return read_clock(CLOCK_MONOTONIC); }
Seconds thread_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

unsigned current_core() { return static_cast<unsigned>(sched_getcpu()); }

// Not std::atomic::wait, which first yields several times: that costs many threads more than the sleep does.
void sleep_on(Futex& word, std::uint32_t expected, Seconds until) {
  timespec end{};
  if (until != kForever) {
    end.tv_sec = static_cast<time_t>(until);
    end.tv_nsec = static_cast<long>((until - static_cast<Seconds>(end.tv_sec)) * 1e9);
  }
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, until == kForever ? nullptr : &end, nullptr,
          FUTEX_BITSET_MATCH_ANY);
}

void wake_sleepers(Futex& word, int most) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, most, nullptr, nullptr, 0); }

}  // namespace convoy::engine
