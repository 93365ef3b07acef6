#include "batch/wake_fd.h"

#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace convoy::batch {

std::shared_ptr<WakeFd> WakeFd::make() {
  const int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
  return descriptor < 0 ? nullptr : std::make_shared<WakeFd>(descriptor);
}

std::shared_ptr<WakeFd> WakeFd::of_this_thread() {
  thread_local std::weak_ptr<WakeFd> shared;
  auto wake_fd = shared.lock();
  if (!wake_fd || wake_fd->is_inherited()) shared = wake_fd = make();
  return wake_fd;
}

WakeFd::~WakeFd() { close(descriptor_); }

void WakeFd::write() const { eventfd_write(descriptor_, 1); }

// A job that was resumed early can get here before the write that it must undo. With no write under way, the
// application has read the descriptor itself, and there is nothing to wait for.
void WakeFd::read() const {
  for (eventfd_t value = 0;; sched_yield()) {
    const bool may_be_coming = signallers_ > 0;
    if (eventfd_read(descriptor_, &value) == 0 || !may_be_coming) return;
  }
}

}  // namespace convoy::batch
