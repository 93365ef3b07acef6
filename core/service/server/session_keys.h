// The keys that one session's requests have brought, kept so that each is checked and converted only once.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "core/engine/workload.h"
#include "core/service/server/program_keys.h"

namespace convoy::server {

// Beyond its limits it drops the key that was used longest ago. The next request brings that again.
class SessionKeys {
 public:
  SessionKeys(User& user, ProgramKeys& program) : user_(user), program_(program) {}

  // Null if the bytes are no key.
  std::shared_ptr<const engine::Key> find_or_make(const engine::Workload& workload, std::uint64_t serial,
                                                  Bytes written);

  // A key is wiped once no session holds it, and the last request that uses it has been answered.
  void forget(std::uint64_t serial);
  void clear();

 private:
  struct Entry {
    std::shared_ptr<const engine::Key> key;
    std::uint64_t last_use;
  };

  User& user_;
  ProgramKeys& program_;
  std::map<std::pair<std::uint64_t, std::size_t>, Entry> entries_;  // By serial and workload id.
  std::uint64_t uses_ = 0;
};

}  // namespace convoy::server
