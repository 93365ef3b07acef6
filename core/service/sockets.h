// Messages on Unix sockets. None of this blocks, or raises SIGPIPE. Errors are errno's values.
#pragma once

#include <sys/un.h>

#include <cstddef>
#include <string>

#include "core/base/bytes.h"

namespace convoy::service {

inline constexpr std::size_t kLongestPath = sizeof(sockaddr_un::sun_path) - 1;

// The path must not be longer than that.
sockaddr_un address_of(const std::string& path);

// Returns 0 or the error. A copy of the descriptor `attached` goes with the message.
int send_message(int socket, Bytes message, int attached = -1);

struct Received {
  enum class Kind { kMessage, kNothingYet, kClosed };

  Kind kind;
  std::size_t size = 0;  // Larger than the buffer if the message was.
};

// Drops any descriptor that comes with the message.
Received receive_message(int socket, MutableBytes buffer);

// The one exception: it blocks until a signal or the socket's own timeout.
Received wait_for_message(int socket, MutableBytes buffer);

}  // namespace convoy::service
