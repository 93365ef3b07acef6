#include "core/service/server/session_keys.h"

#include <algorithm>

namespace convoy::server {

std::shared_ptr<const engine::Key> SessionKeys::find_or_make(const engine::Workload& workload, std::uint64_t serial,
                                                             Bytes written) {
  if (const auto known = entries_.find({serial, workload.id()}); known != entries_.end()) {
    known->second.last_use = ++uses_;
    return known->second.key;
  }
  std::shared_ptr<const engine::Key> key = program_.find_or_make(workload, written);
  if (!key) return nullptr;

  if (!entries_.empty() && (entries_.size() >= kSessionKeys || user_.keys >= kUserKeys)) {
    entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
    --user_.keys;
  }
  if (user_.keys < kUserKeys) {
    entries_.insert({{serial, workload.id()}, {key, ++uses_}});
    ++user_.keys;
  }
  return key;
}

void SessionKeys::forget(std::uint64_t serial) {
  const std::size_t before = entries_.size();
  entries_.erase(entries_.lower_bound({serial, 0}), entries_.lower_bound({serial, engine::kMostWorkloads}));
  user_.keys -= before - entries_.size();
}

void SessionKeys::clear() {
  user_.keys -= entries_.size();
  entries_.clear();
}

}  // namespace convoy::server
