// The socket that the service listens on, and who may connect to it.
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <string>

#include "core/service/server/owned_descriptor.h"

namespace convoy::server {

class Listener {
 public:
  // Takes the socket that systemd has passed, if it has. Otherwise makes one at the path, for its user and the group,
  // in place of any that a dead service left. Throws.
  Listener(const std::string& path, const std::string& group);
  Listener(const Listener&) = delete;
  ~Listener();

  int descriptor() const { return socket_.get(); }
  const std::string& path() const { return path_; }

  // Who is at the other end of a connection, and whether that is root, the socket's owner or in its group.
  struct Peer {
    uid_t user;
    bool is_allowed;
  };
  Peer peer_of(int connection) const;

 private:
  void adopt(int socket);
  void bind_and_listen(const std::string& group);

  std::string path_;
  bool has_made_file_ = false;
  Descriptor socket_;
  struct stat file_ {};
};

}  // namespace convoy::server
