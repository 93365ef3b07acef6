// The keys that the processes of one program have in the service. A server's workers all bring the same ones, and each
// is worth making, and giving to a device, only once.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "core/engine/workload.h"
#include "core/service/server/user.h"

namespace convoy::server {

// It keeps no key alive, and gives one only to a request that has brought the whole of it.
class ProgramKeys {
 public:
  explicit ProgramKeys(User& user) : user_(user) {}

  // Null if the bytes are no key.
  std::shared_ptr<const engine::Key> find_or_make(const engine::Workload& workload, Bytes written);

 private:
  User& user_;
  std::map<std::pair<std::size_t, std::string>, std::weak_ptr<const engine::Key>>
      keys_;  // By workload and first bytes.
  std::size_t size_after_sweep_ = 0;
};

}  // namespace convoy::server
