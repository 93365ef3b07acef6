#include "provider/api/rsa_array.h"

#include <algorithm>
#include <utility>

#include "provider/api/rsa_call.h"

namespace convoy::api {
namespace {

// These bound the memory of a stretch: 40 bytes for each change of key, and up to 8 KB a key.
constexpr std::size_t kMostItems = std::size_t{1} << 18;
constexpr std::size_t kMostKeys = 4096;

using Operation = rsa::DefaultRsa::Operation;

}  // namespace

RsaArray::RsaArray(Operation operation, const rsa::PaddingSettings& settings, OSSL_LIB_CTX* library)
    : kind_(operation == Operation::kSign || operation == Operation::kDecrypt ? rsa::RsaKind::kPrivate
                                                                              : rsa::RsaKind::kPublic),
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
  while (first < end) {
    EVP_PKEY* const key = key_of(first);
    if (groups_.size() == kMostKeys && !groups_.contains(key)) break;
    std::size_t next = first + 1;
    while (next < end && key_of(next) == key) ++next;
    groups_.try_emplace(key, key).first->second.ranges.push_back({std::exchange(first, next), next});
  }
  return first;
}

void RsaArray::answer_gathered() {
  struct Share {
    std::vector<Entry> entries;
    std::size_t count = 0;
  };
  std::unordered_map<const engine::Workload*, Share> shares;
  for (auto& [key, group] : groups_) {
    Share& share = shares[group.key.workload(kind_)];
    for (const auto [first, end] : std::exchange(group.ranges, {})) {
      share.entries.push_back({share.count, first, &group});
      share.count += end - first;
    }
  }
  for (const auto& [workload, share] : shares) {
    entries_ = share.entries;
    run_rsa_array(workload, kind_, *this, share.count);
  }
}

RsaArray::Entry RsaArray::entry_at(std::size_t place) const {
  const Entry& start = *std::prev(std::ranges::upper_bound(entries_, place, {}, &Entry::place));
  return {place, start.index + (place - start.place), start.group};
}

// A device must not do what the default provider would refuse. Only a PSS key has restrictions of its own, so one plain
// key answers for all of them.
bool RsaArray::is_accepted(EVP_PKEY* key) {
  if (!EVP_PKEY_is_a(key, "RSA")) return fallback_.accepts(key);
  if (!accepts_plain_keys_ && fallback_.accepts(key)) accepts_plain_keys_ = true;
  return accepts_plain_keys_;
}

bool RsaArray::encode(std::size_t place, engine::RequestBuffer& requests) {
  const Entry entry = entry_at(place);
  const rsa::LazyEvpKey& key = entry.group->key;
  return entry.group->is_accepted.get([&] { return is_accepted(key.get()); }) &&
         encode_item(entry.index, key, requests);
}

void RsaArray::compute(std::size_t place) {
  const Entry entry = entry_at(place);
  compute_item(entry.index, entry.group->key);
}

}  // namespace convoy::api
