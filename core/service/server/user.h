// What the clients of one user have of the service, and the descriptors that come from them.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/service/server/backlog.h"
#include "core/service/server/owned_descriptor.h"

namespace convoy::server {

class User : public std::enable_shared_from_this<User> {
 public:
  User(std::size_t most_sockets, engine::Seconds deadline)
      : backlog(kUserBacklog, deadline), most_sockets_(most_sockets) {}

  bool is_over_its_sockets() const { return sockets_ > most_sockets_; }

  bool may_make_keys(engine::Seconds now) const { return bucket_is_full_at_ <= now + kKeyMakingBurst / kKeyMakingRate; }
  void charge_for_key(engine::Seconds start, engine::Seconds end);

  Backlog backlog;
  std::size_t keys = 0;

 private:
  friend class ClientSocket;

  void close_later(Descriptor socket) noexcept;
  void close_all();

  const std::size_t most_sockets_;
  std::atomic<std::size_t> sockets_{0};
  engine::Seconds bucket_is_full_at_ = 0;

  std::mutex mutex_;
  std::vector<Descriptor> to_close_;
  bool is_closing_ = false;
};

// Any descriptor from a client. Closing it can take as long as the client likes, since it may be, or have unread in it,
// a socket that lingers. So a thread of the user's own closes it, and it counts against that user until then.
class ClientSocket {
 public:
  ClientSocket() = default;
  ClientSocket(Descriptor socket, std::shared_ptr<User> user) : socket_(std::move(socket)), user_(std::move(user)) {
    ++user_->sockets_;
  }
  ClientSocket(ClientSocket&&) = default;
  ~ClientSocket() {
    if (socket_) user_->close_later(std::move(socket_));
  }

  explicit operator bool() const { return bool(socket_); }
  int get() const { return socket_.get(); }
  const std::shared_ptr<User>& user() const { return user_; }

 private:
  Descriptor socket_;
  std::shared_ptr<User> user_;
};

}  // namespace convoy::server
