#include "batch/wake_fd.h"

#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "base/lasting.h"

namespace convoy::batch {

std::shared_ptr<WakeFd> WakeFd::make() {
  const int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
  if (descriptor < 0) return nullptr;
  try {
    return std::make_shared<WakeFd>(descriptor);
  } catch (const std::bad_alloc&) {
    const CancellationDeferred deferred;
    close(descriptor);
    return nullptr;
  }
}

// Not a thread_local, since glibc ends the process if it has no memory to register the destructor of one.
std::shared_ptr<WakeFd> WakeFd::of_this_thread() {
  using Shared = std::weak_ptr<WakeFd>;
  static Lasting<pthread_key_t> lasting;
  const pthread_key_t key = lasting.get([] {
    pthread_key_t made = 0;
    if (pthread_key_create(&made, [](void* old) { delete static_cast<Shared*>(old); }) != 0) throw std::bad_alloc();
    return made;
  });
  auto* shared = static_cast<Shared*>(pthread_getspecific(key));
  if (!shared) {
    auto made = std::make_unique<Shared>();
    if (pthread_setspecific(key, made.get()) != 0) return nullptr;
    shared = made.release();
  }
  auto wake_fd = shared->lock();
  if (!wake_fd || wake_fd->is_inherited()) *shared = wake_fd = make();
  return wake_fd;
}

WakeFd::~WakeFd() {
  const CancellationDeferred deferred;
  close(descriptor_);
}

void WakeFd::write() const {
  const CancellationDeferred deferred;
  eventfd_write(descriptor_, 1);
}

// A job that was resumed early can get here before the write that it must undo. With no write under way, the
// application has read the descriptor itself, and there is nothing to wait for.
void WakeFd::read() const {
  const CancellationDeferred deferred;
  for (eventfd_t value = 0;; sched_yield()) {
    const bool may_be_coming = signallers_ > 0;
    if (eventfd_read(descriptor_, &value) == 0 || !may_be_coming) return;
  }
}

}  // namespace convoy::batch
