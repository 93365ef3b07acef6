#include "core/service/sockets.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace convoy::service {
namespace {

// A peer that closes with messages unread leaves an error, which comes once, before its own last messages.
Received receive(int socket, MutableBytes buffer, int flags) {
  ssize_t size = recv(socket, buffer.data(), buffer.size(), flags | MSG_TRUNC);
  if (size < 0 && errno == ECONNRESET) size = recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT | MSG_TRUNC);
  if (size > 0) return {Received::Kind::kMessage, static_cast<std::size_t>(size)};
  return {size < 0 && (errno == EAGAIN || errno == EINTR) ? Received::Kind::kNothingYet : Received::Kind::kClosed};
}

}  // namespace

sockaddr_un address_of(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, kLongestPath);
  return address;
}

int send_message(int socket, Bytes message, int attached) {
  iovec contents{const_cast<std::uint8_t*>(message.data()), message.size()};
  msghdr header{.msg_iov = &contents, .msg_iovlen = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof attached)> control{};
  if (attached >= 0) {
    header.msg_control = control.data();
    header.msg_controllen = control.size();
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    *rights = {CMSG_LEN(sizeof attached), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(rights), &attached, sizeof attached);
  }
  return sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? errno : 0;
}

Received receive_message(int socket, MutableBytes buffer) { return receive(socket, buffer, MSG_DONTWAIT); }
Received wait_for_message(int socket, MutableBytes buffer) { return receive(socket, buffer, 0); }

}  // namespace convoy::service
