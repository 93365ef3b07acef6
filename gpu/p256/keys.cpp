#include "gpu/p256/keys.h"

#include <numeric>
#include <utility>

#include "gpu/channel.h"

namespace convoy::gpu {

using p256::FrequentKeys;
using p256::PublicKey;

P256KeyCache::Slot::Slot(const PublicKey& point, std::vector<std::uint32_t>& vacant_slots)
    : Entry(point), vacant(vacant_slots), table{point, vacant_slots.back(), Channel::fresh_nonces(1)} {
  vacant.pop_back();
}

P256KeyCache::P256KeyCache(Limits limits)
    : generator_{p256::kGenerator, 0, Channel::fresh_nonces(1)}, vacant_(limits.slots) {
  std::iota(vacant_.rbegin(), vacant_.rend(), 1);
  keys_.set_limits({.room = limits.slots, .first_size = 1, .earn = limits.earn, .period = limits.period});
}

void P256KeyCache::credit(p256::Requests requests) {
  const std::vector<PublicKey> earned = keys_.credit(p256::best_curve(), requests, keys_.room());
  if (earned.empty()) return;
  const std::scoped_lock lock(mutex_);
  earned_.insert(earned_.end(), earned.begin(), earned.end());
}

void P256KeyCache::build_earned(const std::function<void(std::span<const P256KeyTable>)>& build) {
  std::unique_lock lock(mutex_);
  const std::vector<PublicKey> earned = std::exchange(earned_, {});
  for (const PublicKey& key : earned) keys_.admit(key, 1, [&] { return std::make_unique<Slot>(key, vacant_); });
  lock.unlock();

  const FrequentKeys::Reader reader(keys_);
  std::vector<Slot*> slots;
  std::vector<std::unique_lock<p256::TryLock>> claims;
  std::vector<P256KeyTable> tables;
  for (const PublicKey& key : earned) {
    auto* slot = static_cast<Slot*>(reader.find(key, 1));
    if (!slot || !claims.emplace_back(slot->builder, std::try_to_lock) || slot->is_ready) continue;
    slots.push_back(slot);
    tables.push_back(slot->table);
  }
  if (tables.empty()) return;
  build(tables);
  for (Slot* slot : slots) slot->is_ready = true;
}

}  // namespace convoy::gpu
