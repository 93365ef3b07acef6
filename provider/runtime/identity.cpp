#include "provider/runtime/identity.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <ctime>

#include "provider/runtime/printable.h"

namespace convoy::runtime {
namespace {

std::atomic<pid_t> own_id{getpid()};

// The child may have inherited a filter. Its one thread has the process's id, which the C library has on record and
// packs into the id of the thread's clock, as Linux's MAKE_THREAD_CPUCLOCK does.
void learn_id_of_child() {
  clockid_t clock = 0;
  if (pthread_getcpuclockid(pthread_self(), &clock) == 0) own_id = ~(clock >> 3);
}

[[maybe_unused]] const int kKeepingId = pthread_atfork(nullptr, nullptr, learn_id_of_child);

}  // namespace

pid_t process_id() { return own_id.load(std::memory_order_relaxed); }

std::string program_name() { return printable(program_invocation_short_name ? program_invocation_short_name : ""); }

// The fine clock takes a system call on a machine whose timer cannot be read from user space.
std::uint64_t unix_time() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME_COARSE, &time);
  return time.tv_sec;
}

}  // namespace convoy::runtime
