#include "core/rapid_auth/quiet_section.h"

#include <openssl/crypto.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "core/base/lasting.h"

namespace convoy::rapid_auth {
namespace {

std::atomic<bool> is_exiting{false};

void shut_for_good() {
  is_exiting = true;
  ForkDeferred::wait_for_all();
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

void QuietSection::install() {
  static Lasting<bool> has_exit_handlers;
  has_exit_handlers.get(add_exit_handlers);
}

QuietSection::QuietSection() : is_entered_(!is_exiting) {}

QuietSection::~QuietSection() {
  // What OpenSSL keeps for this thread would otherwise be freed as the thread ends, outside any section.
  if (is_entered_) OPENSSL_thread_stop();
}

}  // namespace convoy::rapid_auth
