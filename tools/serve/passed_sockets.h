// Takes in the sockets that clients send with their messages. A client could send any descriptor at all.
#pragma once

#include <cstddef>
#include <vector>

#include "base/bytes.h"
#include "service/sockets.h"
#include "tools/serve/descriptor.h"

namespace convoy::tools::serve {

struct Delivery {
  service::Received received;
  Descriptor socket;               // One end of a pair of the protocol's type, if the message came with just that.
  std::vector<Descriptor> others;  // Closing one of these may block for as long as its sender likes.
};

Delivery receive_with_socket(int carrier, MutableBytes buffer);

// One of the options at the level SOL_SOCKET whose value is an int, or -1.
int socket_option(int socket, int name);

}  // namespace convoy::tools::serve
