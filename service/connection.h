// A program's connection to the service. It is made while the path is still in reach, and forks inherit it.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>

#include "service/private_socket.h"

namespace convoy::service {

// Why a client has no session.
struct Trouble {
  enum class Kind { kUnreachable, kUntrusted, kMismatch, kRefused, kLost, kSilent };

  bool operator==(const Trouble&) const = default;

  // Whether only a change to the installation can end it.
  bool needs_an_operator() const { return kind == Kind::kUntrusted || kind == Kind::kMismatch; }

  // Completes a sentence about the service.
  std::string describe() const;

  Kind kind;
  unsigned detail = 0;  // The error, the service's user or its version, for the first three.
};

// Used by one thread of a process at a time.
class Connection {
 public:
  // Connects if it can. Root and the process's own user are always trusted.
  Connection(std::string path, std::optional<uid_t> trusted_user);
  Connection(const Connection&) = delete;
  ~Connection() { disconnect(); }

  const std::string& path() const { return path_; }

  // Connects again first if it must. Null if there is trouble.
  std::unique_ptr<PrivateSocket> open_session(Trouble& trouble);

 private:
  std::optional<Trouble> connect();
  void disconnect();

  const std::string path_;
  const std::optional<uid_t> trusted_user_;
  SocketIdentity socket_;
};

}  // namespace convoy::service
