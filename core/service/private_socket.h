// A socket that a client holds inside somebody else's program.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <optional>

#include "core/base/bytes.h"
#include "core/base/fork.h"
#include "core/base/marked_descriptor.h"

namespace convoy::service {

// Daemons close descriptors that they did not open, and then use the numbers again. So a socket is known by its inode.
struct SocketIdentity {
  static SocketIdentity of(int descriptor);
  bool is_intact() const { return descriptor >= 0 && inode != 0 && of(descriptor).inode == inode; }

  int descriptor = -1;
  ino_t inode = 0;
};

// One end of a session or a channel. A fork closes it in the child, who could otherwise read its parent's answers and
// keep its keys alive in the service.
class PrivateSocket {
 public:
  // Makes a pair, and sends the other end through `carrier` with the message. Null if that fails, with the error.
  static std::unique_ptr<PrivateSocket> open(const SocketIdentity& carrier, Bytes message, int& error);

  PrivateSocket(const PrivateSocket&) = delete;
  ~PrivateSocket();

  const SocketIdentity& identity() const { return identity_; }
  int descriptor() const { return identity_.descriptor; }

  // The place for a timerfd, which is closed with the socket.
  std::optional<MarkedDescriptor>& timer() { return record_->timer; }

  // What the child of a fork must close.
  struct Record {
    std::atomic<unsigned> owner;  // The generation of the process that made the socket, or 0 if it is free.
    std::atomic<int> descriptor;
    std::optional<MarkedDescriptor> timer;
    std::atomic<ino_t> inode;
  };

 private:
  PrivateSocket() = default;

  SocketIdentity identity_;
  Record* record_ = nullptr;
  const unsigned generation_ = process_generation();
};

}  // namespace convoy::service
