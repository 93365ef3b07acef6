#include "core/service/server/passed_sockets.h"

#include <sys/socket.h>

#include <array>
#include <cstring>

namespace convoy::server {
namespace {

using Kind = service::Received::Kind;

constexpr std::size_t kMostInAMessage = 253;  // The kernel's limit.

}  // namespace

// A socket with a name at either end could be a connection to this service, which would then keep itself open.
bool is_end_of_a_pair(int socket) {
  const auto is_unnamed = [&](auto get_name) {
    sockaddr_un address{};
    socklen_t size = sizeof address;
    return get_name(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0 && size == sizeof address.sun_family;
  };
  return socket_option(socket, SO_DOMAIN) == AF_UNIX && socket_option(socket, SO_TYPE) == SOCK_SEQPACKET &&
         is_unnamed(getsockname) && is_unnamed(getpeername);
}

int socket_option(int socket, int name) {
  int value = -1;
  socklen_t size = sizeof value;
  return getsockopt(socket, SOL_SOCKET, name, &value, &size) == 0 ? value : -1;
}

Delivery receive_with_descriptors(int carrier, MutableBytes buffer) {
  iovec contents{buffer.data(), buffer.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostInAMessage * sizeof(int))> control;
  msghdr header{.msg_iov = &contents, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t size = recvmsg(carrier, &header, MSG_DONTWAIT | MSG_TRUNC | MSG_CMSG_CLOEXEC);
  if (size < 0) return {{errno == EAGAIN ? Kind::kNothingYet : Kind::kClosed}};

  Delivery delivery{{size > 0 ? Kind::kMessage : Kind::kClosed, static_cast<std::size_t>(size)}};
  for (cmsghdr* part = CMSG_FIRSTHDR(&header); part; part = CMSG_NXTHDR(&header, part)) {
    if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) continue;
    for (std::size_t offset = 0; CMSG_LEN(offset) < part->cmsg_len; offset += sizeof(int)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(part) + offset, sizeof number);
      delivery.descriptors.emplace_back(number);
    }
  }
  return delivery;
}

}  // namespace convoy::server
