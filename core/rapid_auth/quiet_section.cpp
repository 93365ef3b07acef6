#include "core/rapid_auth/quiet_section.h"

#include <openssl/crypto.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "core/base/lasting.h"

namespace convoy::rapid_auth {
namespace {

// Sections share it, and fork and exit take it alone. They go first, or busy signers could keep them waiting for ever.
constexpr pthread_rwlock_t kUnlocked = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t gate = kUnlocked;
std::atomic<bool> is_exiting{false};

void shut() { pthread_rwlock_wrlock(&gate); }
void reopen() { pthread_rwlock_unlock(&gate); }

void shut_for_good() {
  is_exiting = true;
  shut();
  reopen();
}

// An application may call OPENSSL_cleanup itself. From OpenSSL 4.0, that does nothing until the exit handlers have run.
bool add_exit_handlers() {
#if OPENSSL_VERSION_MAJOR < 4
  if (!OPENSSL_atexit(shut_for_good)) throw std::bad_alloc();
#endif
  if (std::atexit(shut_for_good) != 0) throw std::bad_alloc();
  return true;
}

}  // namespace

// An exit handler may be added twice, but a fork handler must not be.
void QuietSection::install() {
  static Lasting<bool> has_exit_handlers;
  has_exit_handlers.get(add_exit_handlers);
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static bool has_fork_handlers = false;
  pthread_once(&once, [] { has_fork_handlers = pthread_atfork(shut, reopen, [] { gate = kUnlocked; }) == 0; });
  if (!has_fork_handlers) throw std::bad_alloc();
}

QuietSection::QuietSection() {
  pthread_rwlock_rdlock(&gate);
  is_entered_ = !is_exiting;
}

QuietSection::~QuietSection() {
  // What OpenSSL keeps for this thread would otherwise be freed as the thread ends, outside any section.
  if (is_entered_) OPENSSL_thread_stop();
  reopen();
}

}  // namespace convoy::rapid_auth
