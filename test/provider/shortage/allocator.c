#include "test/provider/shortage/allocator.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's own allocator.
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* old, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

static atomic_bool is_on, lasts, is_everywhere;
static atomic_long seen, first_to_fail;
static _Atomic pthread_t starter;
static _Thread_local bool is_thread_spared;

void start_shortage(long first, bool is_lasting, bool strikes_other_threads) {
  seen = 0;
  first_to_fail = first;
  lasts = is_lasting;
  is_everywhere = strikes_other_threads;
  starter = pthread_self();
  is_on = true;
}

long end_shortage(void) {
  is_on = false;
  return seen;
}

bool spare_this_thread(bool is_spared) {
  const bool was_spared = is_thread_spared;
  is_thread_spared = is_spared;
  return was_spared;
}

static bool fails(void) {
  if (!is_on || is_thread_spared || !(is_everywhere || pthread_equal(starter, pthread_self()))) return false;
  const long number = seen++;
  if (lasts ? number < first_to_fail : number != first_to_fail) return false;
  errno = ENOMEM;
  return true;
}

void* malloc(size_t size) { return fails() ? NULL : __libc_malloc(size); }
void* calloc(size_t count, size_t size) { return fails() ? NULL : __libc_calloc(count, size); }
void* realloc(void* old, size_t size) { return size > 0 && fails() ? NULL : __libc_realloc(old, size); }
void* memalign(size_t alignment, size_t size) { return fails() ? NULL : __libc_memalign(alignment, size); }
void* aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void** memory, size_t alignment, size_t size) {
  *memory = memalign(alignment, size);
  return *memory ? 0 : ENOMEM;
}
