// The service's end of a client's connection, session or channel.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>

#include "tools/serve/descriptor.h"
#include "tools/serve/session_keys.h"
#include "tools/serve/shares.h"

namespace convoy::tools::serve {

// Closing one closes its children, which were opened through it. A worker may be its last holder, but uses only what
// is constant or atomic.
struct Endpoint {
  enum class Kind { kConnection, kSession, kChannel };

  Endpoint(Kind its_kind, Descriptor its_socket, std::shared_ptr<UserShare> its_user,
           std::shared_ptr<Endpoint> its_parent, std::uint64_t its_number)
      : kind(its_kind),
        socket(std::move(its_socket)),
        user(std::move(its_user)),
        parent(std::move(its_parent)),
        number(its_number) {
    ++user->sockets;
  }
  Endpoint(const Endpoint&) = delete;
  ~Endpoint() { --user->sockets; }

  const Kind kind;
  const Descriptor socket;
  const std::shared_ptr<UserShare> user;
  const std::shared_ptr<Endpoint> parent;
  const std::uint64_t number;
  std::set<std::uint64_t> children;

  // A session's.
  SessionKeys keys{*user};
  Backlog backlog{kSessionBacklog};

  // A channel's.
  std::atomic<bool> is_unanswered{false};
  bool is_held = false;
};

}  // namespace convoy::tools::serve
