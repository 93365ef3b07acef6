#include "core/base/threads.h"

#include <pthread.h>
#include <sys/prctl.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "core/base/cancellation.h"
#include "core/base/cores.h"
#include "core/base/sharded.h"

namespace convoy {
namespace {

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

}  // namespace

struct Thread::Handle {
  std::thread thread;
};

Thread::Thread(std::function<void()> body) : handle_(std::make_unique<Handle>()) {
  const SignalsBlocked blocked;
  handle_->thread = std::thread([body = std::move(body)] {
    prctl(PR_SET_NAME, kName);
    prctl(PR_SET_TIMERSLACK, 1000UL);  // The usual 50 us would be a large part of max_wait_us.
    unpin_this_thread();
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

unsigned thread_ordinal() {
  static std::atomic<unsigned> next{1};
  thread_local unsigned ordinal = 0;
  if (ordinal == 0) ordinal = next++;
  return ordinal - 1;
}

}  // namespace convoy
