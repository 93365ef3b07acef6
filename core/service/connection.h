// A program's connection to the service. It is made while the path is still in reach, and forks inherit it.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>

#include "core/service/private_socket.h"

namespace convoy::service {

// Why a client has no session.
struct Failure {
  enum class Kind { kUnreachable, kUntrusted, kMismatch, kRefused, kStopped, kLost, kSilent };

  bool operator==(const Failure&) const = default;

  // Completes a sentence about the service.
  std::string describe() const;

  Kind kind;
  unsigned detail = 0;  // kUnreachable's errno, kUntrusted's user, or kMismatch's version.
};

// Used by one thread of a process at a time.
class Connection {
 public:
  // Connects if it can. Root and the process's own user are always trusted.
  Connection(std::string path, std::optional<uid_t> trusted_user);
  Connection(const Connection&) = delete;
  ~Connection() { disconnect(); }

  const std::string& path() const { return path_; }

  const std::optional<Failure>& first_failure() const { return first_failure_; }

  // Connects again first if it must. Null after a failure.
  std::unique_ptr<PrivateSocket> open_session(Failure& failure);

 private:
  std::optional<Failure> connect();
  void disconnect();

  const std::string path_;
  const std::optional<uid_t> trusted_user_;
  SocketIdentity socket_;
  std::optional<Failure> first_failure_;
};

}  // namespace convoy::service
