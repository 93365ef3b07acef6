#include "core/service/connection.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "core/service/messages.h"
#include "core/service/sockets.h"

namespace convoy::service {
namespace {

Failure unreachable(int error) { return {Failure::Kind::kUnreachable, static_cast<unsigned>(error)}; }

// A program that starts without its standard streams expects their numbers to be free.
int new_socket() {
  const int made = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (made < 0 || made > STDERR_FILENO) return made;
  const int moved = fcntl(made, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(made);
  return moved;
}

}  // namespace

std::string Failure::describe() const {
  switch (kind) {
    case Kind::kUnreachable: {
      const char* cause = strerrordesc_np(static_cast<int>(detail));  // Not strerror, which may open translations.
      return std::string("cannot be reached: ") + (cause ? cause : "");
    }
    case Kind::kUntrusted:
      return "belongs to user " + std::to_string(detail) + ", who is not root, this program's user or service_user";
    case Kind::kMismatch:
      return "speaks protocol version " + std::to_string(detail) + ", but this Convoy speaks version " +
             std::to_string(kVersion);
    case Kind::kRefused:
      return "has turned this program away: its user may not connect, or has too many clients";
    case Kind::kStopped:
      return "has stopped";
    case Kind::kLost:
      return "has gone away, or has broken the protocol";
    case Kind::kSilent:
      break;
  }
  return "did not answer within the deadline";
}

Connection::Connection(std::string path, std::optional<uid_t> trusted_user)
    : path_(std::move(path)), trusted_user_(trusted_user) {
  const int error = errno;
  first_failure_ = connect();
  errno = error;
}

std::optional<Failure> Connection::connect() {
  disconnect();
  socket_ = SocketIdentity::of(new_socket());
  const sockaddr_un address = address_of(path_);
  ucred peer{};
  socklen_t size = sizeof peer;
  std::optional<Failure> failure;
  if (socket_.descriptor < 0) {
    failure = unreachable(EMFILE);
  } else if (::connect(socket_.descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
             getsockopt(socket_.descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    failure = unreachable(errno);
  } else if (peer.uid != 0 && peer.uid != geteuid() && peer.uid != trusted_user_) {
    failure = Failure{Failure::Kind::kUntrusted, peer.uid};
  }
  if (failure) disconnect();
  return failure;
}

void Connection::disconnect() {
  if (const SocketIdentity old = std::exchange(socket_, {}); old.is_intact()) close(old.descriptor);
}

// A connection is given up only once it is dead, since after a chroot there may be no other.
std::unique_ptr<PrivateSocket> Connection::open_session(Failure& failure) {
  const Hello hello;
  int error = 0;
  const auto is_dead = [&] { return error == EPIPE || error == ECONNRESET || error == ENOTCONN; };
  auto session = PrivateSocket::open(socket_, bytes_of_message(hello), error);
  if (is_dead()) {
    if (const auto not_connected = connect()) {
      failure = *not_connected;
      return nullptr;
    }
    session = PrivateSocket::open(socket_, bytes_of_message(hello), error);
  }
  if (!session) failure = is_dead() ? Failure{Failure::Kind::kRefused} : unreachable(error);
  return session;
}

}  // namespace convoy::service
