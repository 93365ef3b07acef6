// Holding off pthread_cancel.
#pragma once

#include <pthread.h>

namespace convoy {

// A cancellation that comes during its life waits for the thread's next cancellation point. It is for code that other
// threads depend on, or that cannot be unwound. It must not span a pause of the job, since the state is the thread's.
class CancellationDeferred {
 public:
  CancellationDeferred() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  CancellationDeferred(const CancellationDeferred&) = delete;
  ~CancellationDeferred() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace convoy
