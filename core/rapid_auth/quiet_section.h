// Keeps fork, exit and OPENSSL_cleanup from happening while a background thread is inside OpenSSL. A child would
// inherit its locks, held for ever, and the other two would free the library under it.
#pragma once

#include "core/base/fork.h"

namespace convoy::rapid_auth {

// Fork and exit wait for every one of these to end.
class QuietSection {
 public:
  // Call this once OpenSSL is initialised, so that our exit handler runs before its own, and before starting a thread.
  static void install();

  QuietSection();
  QuietSection(const QuietSection&) = delete;
  ~QuietSection();

  // False once the process is exiting or cleaning up, and then OpenSSL must not be called.
  bool is_entered() const { return is_entered_; }

 private:
  const ForkDeferred deferred_;
  const bool is_entered_;
};

}  // namespace convoy::rapid_auth
