#include "core/base/fork.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ctime>
#include <new>

namespace convoy {
namespace {

using Mark = std::atomic<std::uint64_t>;

// Serves until the page is mapped, and for good if the kernel cannot wipe one. Only the handler clears it.
constinit Mark ordinary_mark = 0;

constinit std::atomic<unsigned> last_generation = 0;
constinit std::atomic<void (*)()> child_release = nullptr;

// Each ForkDeferred shares it, and a fork takes it alone. The fork goes first, or busy threads could keep it waiting.
constexpr pthread_rwlock_t kOpenGate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t gate = kOpenGate;

void shut_gate() {
  process_generation();  // The gate may still be as a parent left it.
  pthread_rwlock_wrlock(&gate);
}

void open_gate() { pthread_rwlock_unlock(&gate); }

// Of threads that race, the first one's mark stands.
std::uint64_t begin_generation(pid_t id) {
  const std::uint64_t fresh = std::uint64_t{++last_generation} << 32 | static_cast<std::uint32_t>(id);
  if (std::uint64_t earlier = 0; !fork_detail::mark->compare_exchange_strong(earlier, fresh)) return earlier;
  gate = kOpenGate;
  if (void (*const release)() = child_release) release();
  return fresh;
}

// The child may have inherited a filter that forbids getpid. Its one thread has the process's id, which the C library
// has on record and packs into the id of the thread's clock, as Linux's MAKE_THREAD_CPUCLOCK does.
void after_fork_in_child() {
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  *fork_detail::mark = 0;
  begin_generation(~(clock >> 3));
}

// Null if the kernel cannot wipe it in a child. Some emulators accept any advice, and follow none.
Mark* map_wiped_mark() {
  void* const page = mmap(nullptr, sizeof(Mark), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return nullptr;
  if (madvise(page, sizeof(Mark), -1) != 0 && madvise(page, sizeof(Mark), MADV_WIPEONFORK) == 0) {
    return new (page) Mark(0);
  }
  munmap(page, sizeof(Mark));
  return nullptr;
}

// Before the library's other initialisers, which may ask for the generation.
[[gnu::constructor(101)]] void watch_for_forks() {
  if (Mark* const wiped = map_wiped_mark()) fork_detail::mark = wiped;
  fork_detail::mark_child();
  pthread_atfork(shut_gate, open_gate, after_fork_in_child);
}

}  // namespace

constinit Mark* fork_detail::mark = &ordinary_mark;

std::uint64_t fork_detail::mark_child() { return begin_generation(getpid()); }

unsigned confirmed_process_generation() {
  if (fork_detail::mark == &ordinary_mark) {
    std::uint64_t seen = ordinary_mark;
    if (static_cast<pid_t>(seen & UINT32_MAX) != getpid()) ordinary_mark.compare_exchange_strong(seen, 0);
  }
  return process_generation();
}

void release_in_children(void (*release)()) { child_release = release; }

ForkDeferred::ForkDeferred() {
  process_generation();
  pthread_rwlock_rdlock(&gate);
}

ForkDeferred::~ForkDeferred() { open_gate(); }

void ForkDeferred::wait_for_all() {
  shut_gate();
  open_gate();
}

}  // namespace convoy
