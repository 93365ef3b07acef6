#include "core/engine/wake_fd.h"

#include <pthread.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/cancellation.h"
#include "core/base/descriptor.h"
#include "core/base/lasting.h"

namespace convoy::engine {
namespace {

int new_event(bool is_hidden) {
  const CancellationDeferred deferred;
  const int event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
  return is_hidden ? move_out_of_the_way(event) : event;
}

}  // namespace

WakeFd::WakeFd(bool can_watch)
    : event_(new_event(can_watch)), epoll_(can_watch && event_.number() >= 0 ? epoll_create1(EPOLL_CLOEXEC) : -1) {}

std::shared_ptr<WakeFd> WakeFd::make(Kind kind) {
  return kind.is_shared ? of_this_thread(kind.can_watch) : make_new(kind.can_watch);
}

std::shared_ptr<WakeFd> WakeFd::make_new(bool can_watch) try {
  auto made = std::make_shared<WakeFd>(can_watch);
  const int event = made->event_.number();
  return event >= 0 && (!can_watch || made->watch({&event, 1})) ? made : nullptr;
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
  if (!wake_fd || !wake_fd->is_usable()) *shared = wake_fd = make_new(can_watch);
  return wake_fd;
}

// One that is signalled gets no write, so the jobs that share it need not all check. Some must, since a job that is
// never resumed keeps it signalled for good.
bool WakeFd::is_usable() {
  constexpr Seconds kCheckIsFreshFor = 100e-6;
  if (is_inherited() || is_spoiled_) return false;
  if (pending_ > 0) {
    const Seconds time = now();
    if (time < checked_at_.load(kRelaxed) + kCheckIsFreshFor) return true;
    checked_at_.store(time, kRelaxed);
  }
  if (!event_.is_intact() || (epoll_.number() >= 0 && !epoll_.is_intact())) is_spoiled_ = true;
  return !is_spoiled_;
}

bool WakeFd::watch(std::span<const int> others) const {
  if (!epoll_.is_intact()) return false;
  for (std::size_t added = 0; added < others.size(); ++added) {
    epoll_event readable{.events = EPOLLIN};
    if (epoll_ctl(epoll_.number(), EPOLL_CTL_ADD, others[added], &readable) == 0) continue;
    unwatch(others.first(added));
    return false;
  }
  return true;
}

void WakeFd::unwatch(std::span<const int> others) const {
  if (!epoll_.is_intact()) return;
  for (const int other : others) epoll_ctl(epoll_.number(), EPOLL_CTL_DEL, other, nullptr);
}

// These two go round the C library, whose functions are cancellation points.
void WakeFd::write(Check check) {
  const eventfd_t one = 1;
  if (check == Check::kNeeded && !event_.is_intact()) is_spoiled_ = true;
  if (!is_spoiled_) syscall(SYS_write, event_.number(), &one, sizeof one);
}

// A job that was resumed early can get here before the write that it must undo. With no write under way, the
// application has read the descriptor itself. If the writer is held up, the descriptor is replaced at its next use.
void WakeFd::read() {
  constexpr Seconds kPatience = 1;
  for (Seconds end = kForever; !is_spoiled_ && event_.is_intact(); sched_yield()) {
    const bool may_be_coming = signallers_ > 0;
    if (eventfd_t value = 0; syscall(SYS_read, event_.number(), &value, sizeof value) > 0 || !may_be_coming) return;
    end = std::min(end, now() + kPatience);
    if (now() >= end) break;
  }
  is_spoiled_ = true;
}

}  // namespace convoy::engine
