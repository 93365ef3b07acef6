#include "gpu/programs/p256_keys.h"

#include <algorithm>
#include <bit>
#include <random>
#include <utility>

#include "gpu/channel.h"

namespace convoy::gpu {
namespace {

using workloads::P256Request;

std::uint64_t random_odd_number() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device) | 1;
}

}  // namespace

P256KeyDirectory::P256KeyDirectory(P256KeyTables tables, std::uint64_t salt)
    : tables_(std::move(tables)), salt_(salt), index_(std::bit_ceil(16 * tables_.size())) {
  for (const auto& table : tables_) {
    std::size_t place = hash(table->key.x);
    while (index_[place & (index_.size() - 1)]) ++place;
    index_[place & (index_.size() - 1)] = table.get();
  }
}

P256KeyCache::P256KeyCache(Limits limits)
    : limits_(limits),
      salt_(random_odd_number()),
      directory_(std::make_shared<P256KeyDirectory>(P256KeyTables(), salt_)),
      slots_(limits.slots),
      credits_(1 << 16) {}

P256KeyCache::Visit P256KeyCache::visit(std::size_t requests) {
  const std::scoped_lock lock(mutex_);
  now_ += requests;
  return {directory_, now_ - now_ % (limits_.period / 16 + 1)};
}

void P256KeyCache::credit(std::span<const P256Request* const> requests) {
  const std::scoped_lock lock(mutex_);
  if (credited_ >= limits_.period) {
    std::ranges::fill(credits_, 0);
    credited_ = 0;
  }
  credited_ += requests.size();
  for (const P256Request* request : requests) {
    std::uint16_t& credit = credits_[directory_->hash(request->key_x)];
    if (credit < limits_.earn && ++credit == limits_.earn && earned_.size() < slots_.size()) {
      earned_.push_back(*request);
    }
  }
}

P256KeyTables P256KeyCache::claim() {
  const std::scoped_lock lock(mutex_);
  if (earned_.empty()) return {};
  const std::size_t vacant = std::ranges::count_if(slots_, &std::weak_ptr<P256KeyTable>::expired);
  const std::size_t retired = earned_.size() > vacant ? retire_idle_tables(earned_.size() - vacant) : 0;

  P256KeyTables claimed;
  std::vector<P256Request> waiting;
  for (const P256Request& request : earned_) {
    if (has_slot(request)) continue;
    const auto slot = std::ranges::find_if(slots_, &std::weak_ptr<P256KeyTable>::expired);
    if (slot != slots_.end()) {
      const P256Key key = {request.key_x, request.key_y, request.key_form};
      const auto number = static_cast<std::uint32_t>(slot - slots_.begin() + 1);
      *slot = claimed.emplace_back(new P256KeyTable{key, number, Channel::fresh_nonces(1), now_});
    } else if (waiting.size() + claimed.size() < vacant + retired) {
      waiting.push_back(request);  // For a retired table that a batch in flight may still read.
    }
  }
  earned_ = std::move(waiting);
  return claimed;
}

void P256KeyCache::publish(const P256KeyTables& tables) {
  const std::scoped_lock lock(mutex_);
  P256KeyTables all = directory_->tables();
  all.insert(all.end(), tables.begin(), tables.end());
  directory_ = std::make_shared<P256KeyDirectory>(std::move(all), salt_);
}

// Busy tables stay, so that more frequent keys than slots do not rebuild each other's tables without end.
std::size_t P256KeyCache::retire_idle_tables(std::size_t most) {
  P256KeyTables kept;
  std::size_t retired = 0;
  for (const auto& table : directory_->tables()) {
    if (retired < most && now_ - table->last_used.load(std::memory_order_relaxed) >= limits_.period) {
      ++retired;
    } else {
      kept.push_back(table);
    }
  }
  if (retired > 0) directory_ = std::make_shared<P256KeyDirectory>(std::move(kept), salt_);
  return retired;
}

bool P256KeyCache::has_slot(const P256Request& request) const {
  return std::ranges::any_of(slots_, [&](const std::weak_ptr<P256KeyTable>& slot) {
    const auto table = slot.lock();
    return table && table->key.signs(request);
  });
}

}  // namespace convoy::gpu
