// Takes in the sockets that clients send with their messages. A client could send any descriptor at all.
#pragma once

#include <vector>

#include "core/base/bytes.h"
#include "core/service/server/owned_descriptor.h"
#include "core/service/sockets.h"

namespace convoy::server {

struct Delivery {
  service::Received received;
  std::vector<Descriptor> descriptors;
};

Delivery receive_with_descriptors(int carrier, MutableBytes buffer);

// Whether it can be a session or a channel.
bool is_end_of_a_pair(int socket);

// One of the options at the level SOL_SOCKET whose value is an int, or -1.
int socket_option(int socket, int name);

}  // namespace convoy::server
