#include "api/rapid_auth/quiet_section.h"

#include <openssl/crypto.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>

namespace convoy::api::rapid_auth {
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

}  // namespace

void QuietSection::install() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    pthread_atfork(shut, reopen, [] { gate = kUnlocked; });
    std::atexit(shut_for_good);
  });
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

}  // namespace convoy::api::rapid_auth
