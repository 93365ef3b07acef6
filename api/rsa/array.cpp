#include "api/rsa/array.h"

#include <algorithm>
#include <utility>

#include "api/rsa/call.h"

namespace convoy::api {
namespace {

// These bound the memory of a stretch: 24 bytes an item, and up to 8 KB a key.
constexpr std::size_t kMostItems = std::size_t{1} << 18;
constexpr std::size_t kMostKeys = 4096;

using Operation = DefaultRsa::Operation;

}  // namespace

RsaArray::RsaArray(Operation operation, const workloads::PaddingSettings& settings, OSSL_LIB_CTX* library)
    : kind_(operation == Operation::kSign || operation == Operation::kDecrypt ? RsaKind::kPrivate : RsaKind::kPublic),
      fallback_(operation, settings, library) {}

void RsaArray::run(std::size_t count) {
  for (std::size_t first = 0; first < count;) {
    if (groups_.size() == kMostKeys) groups_.clear();
    first = gather(first, first + std::min(count - first, kMostItems));
    answer_gathered();
  }
}

// Returns where it stopped.
std::size_t RsaArray::gather(std::size_t first, std::size_t end) {
  Group* group = nullptr;
  for (std::size_t index = first; index < end; ++index) {
    EVP_PKEY* key = key_of(index);
    if (!group || group->key.get() != key) {
      if (groups_.size() == kMostKeys && !groups_.contains(key)) return index;
      group = &groups_.try_emplace(key, key).first->second;
    }
    group->indexes.push_back(index);
  }
  return end;
}

void RsaArray::answer_gathered() {
  std::unordered_map<const batch::Workload*, std::vector<Entry>> by_workload;
  for (auto& [key, group] : groups_) {
    std::vector<Entry>& entries = by_workload[group.key.workload(kind_)];
    for (const std::size_t index : std::exchange(group.indexes, {})) entries.push_back({index, &group});
  }
  for (const auto& [workload, entries] : by_workload) {
    entries_ = entries;
    run_rsa_array(workload, kind_, *this, entries.size());
  }
}

// A device must not do what the default provider would refuse. Only a PSS key has restrictions of its own, so one plain
// key answers for all of them.
bool RsaArray::is_accepted(EVP_PKEY* key) {
  if (!EVP_PKEY_is_a(key, "RSA")) return fallback_.accepts(key);
  if (!accepts_plain_keys_ && fallback_.accepts(key)) accepts_plain_keys_ = true;
  return accepts_plain_keys_;
}

bool RsaArray::encode(std::size_t place, batch::RequestBuffer& requests) {
  const Entry& entry = entries_[place];
  const LazyEvpKey& key = entry.group->key;
  return entry.group->is_accepted.get([&] { return is_accepted(key.get()); }) &&
         encode_item(entry.index, key, requests);
}

}  // namespace convoy::api
