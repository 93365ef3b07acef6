#include "core/engine/wake_fd.h"

#include <pthread.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/base/cancellation.h"
#include "core/base/descriptor.h"
#include "core/base/lasting.h"

namespace convoy::engine {

WakeFd::WakeFd(bool can_watch) : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE)) {
  if (!can_watch) return;
  const CancellationDeferred deferred;
  event_ = move_out_of_the_way(event_);
  if (event_ >= 0) epoll_ = epoll_create1(EPOLL_CLOEXEC);
}

std::shared_ptr<WakeFd> WakeFd::make(Kind kind) {
  return kind.is_shared ? of_this_thread(kind.can_watch) : make_new(kind.can_watch);
}

std::shared_ptr<WakeFd> WakeFd::make_new(bool can_watch) try {
  auto made = std::make_shared<WakeFd>(can_watch);
  return made->event_ >= 0 && (!can_watch || made->watch({&made->event_, 1})) ? made : nullptr;
} catch (const std::bad_alloc&) {
  return nullptr;
}

// Not a thread_local, since glibc ends the process if it has no memory to register the destructor of one.
std::shared_ptr<WakeFd> WakeFd::of_this_thread(bool can_watch) {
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
  if (!wake_fd || wake_fd->is_inherited()) *shared = wake_fd = make_new(can_watch);
  return wake_fd;
}

WakeFd::~WakeFd() {
  const CancellationDeferred deferred;
  if (epoll_ >= 0) close(epoll_);
  if (event_ >= 0) close(event_);
}

bool WakeFd::watch(std::span<const int> others) const {
  for (std::size_t added = 0; added < others.size(); ++added) {
    epoll_event readable{.events = EPOLLIN};
    if (epoll_ctl(epoll_, EPOLL_CTL_ADD, others[added], &readable) == 0) continue;
    unwatch(others.first(added));
    return false;
  }
  return true;
}

void WakeFd::unwatch(std::span<const int> others) const {
  for (const int other : others) epoll_ctl(epoll_, EPOLL_CTL_DEL, other, nullptr);
}

void WakeFd::write() const {
  const CancellationDeferred deferred;
  eventfd_write(event_, 1);
}

// A job that was resumed early can get here before the write that it must undo. With no write under way, the
// application has read the descriptor itself, and there is nothing to wait for.
void WakeFd::read() const {
  const CancellationDeferred deferred;
  for (eventfd_t value = 0;; sched_yield()) {
    const bool may_be_coming = signallers_ > 0;
    if (eventfd_read(event_, &value) == 0 || !may_be_coming) return;
  }
}

}  // namespace convoy::engine
