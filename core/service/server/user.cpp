#include "core/service/server/user.h"

#include <algorithm>
#include <exception>

#include "core/base/threads.h"

namespace convoy::server {

void User::charge_for_key(engine::Seconds start, engine::Seconds end) {
  bucket_is_full_at_ = std::max(bucket_is_full_at_, start) + (end - start) / kKeyMakingRate;
}

// A user whose thread is stuck must not fill the service's table with connections that it refuses. A descriptor leaves
// the table as soon as its closing begins, so each one beyond a reasonable queue gets a thread of its own.
void User::close_later(Descriptor socket) noexcept {
  constexpr std::size_t kLongestQueue = 1024;
  try {
    const std::lock_guard lock(mutex_);
    if (to_close_.size() >= kLongestQueue) {
      const Thread closer([user = shared_from_this(), own = std::make_shared<Descriptor>(std::move(socket))] {
        *own = Descriptor();
        --user->sockets_;
      });
      return;
    }
    if (!is_closing_) const Thread closer([user = shared_from_this()] { user->close_all(); });
    is_closing_ = true;
    to_close_.push_back(std::move(socket));
  } catch (const std::exception&) {
    --sockets_;  // With neither memory nor a thread, it is closed here.
  }
}

void User::close_all() {
  std::unique_lock lock(mutex_);
  for (; !to_close_.empty(); lock.lock()) {
    Descriptor socket = std::move(to_close_.back());
    to_close_.pop_back();
    lock.unlock();
    socket = Descriptor();
    --sockets_;
  }
  is_closing_ = false;
}

}  // namespace convoy::server
