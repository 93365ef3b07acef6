#include "gpu/rsa/key_cache.h"

#include <exception>

#include "gpu/kernels/rsa/layout.h"

namespace convoy::gpu {
namespace {

const std::size_t kSlotWords = rsa_key_offset(RSA_KEY_NUMBERS, rsa::kRsaClassBits.back() / 32);
const std::size_t kSlotBytes = 4 * kSlotWords;

// Each upload is a call to the driver, so a batch with many new keys leaves most of them to later batches.
constexpr std::size_t kUploadsPerBatch = 8;

}  // namespace

RsaKeyCache::RsaKeyCache(Runner& runner, std::size_t slots)
    : wiping_queue_(runner.make_queue()), buffer_(runner.allocate(slots * kSlotBytes)), slots_(slots) {}

RsaKeyCache::~RsaKeyCache() {
  try {
    wiping_queue_->zero(*buffer_, 0, slots_.size() * kSlotBytes);
    wiping_queue_->finish();
  } catch (const std::exception&) {
    // A device that takes no more commands cannot be wiped.
  }
}

void RsaKeyCache::vacate(Slot& slot) {
  slot_of_serial_.erase(slot.serial);
  slot = {.users = slot.users};
}

void RsaKeyCache::forget_dead_keys(Queue& queue) {
  std::vector<std::size_t> dead;
  {
    const std::lock_guard lock(mutex_);
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      Slot& slot = slots_[index];
      if (slot.serial == 0 || !slot.key.expired()) continue;
      vacate(slot);
      ++slot.users;
      dead.push_back(index);
    }
  }
  if (dead.empty()) return;
  for (const std::size_t index : dead) queue.zero(*buffer_, index * kSlotBytes, kSlotBytes);
  queue.finish();
  const std::lock_guard lock(mutex_);
  for (const std::size_t index : dead) --slots_[index].users;
}

std::optional<RsaKeyCache::Hit> RsaKeyCache::Lease::find(const rsa::RsaKey& key) {
  const std::lock_guard lock(cache_.mutex_);
  const auto found = cache_.slot_of_serial_.find(key.serial());
  if (found == cache_.slot_of_serial_.end()) return std::nullopt;
  Slot& slot = cache_.slots_[found->second];
  if (!slot.is_uploaded) return std::nullopt;
  slots_.push_back(found->second);
  ++slot.users;
  slot.last_use = ++cache_.uses_;
  return Hit{static_cast<std::uint32_t>(found->second * kSlotWords), slot.checksum};
}

void RsaKeyCache::Lease::offer(const rsa::RsaKey& key, rsa::Limbs packed, std::uint64_t checksum, Queue& queue) {
  if (uploads_ == kUploadsPerBatch) return;
  std::unique_lock lock(cache_.mutex_);
  if (cache_.slot_of_serial_.contains(key.serial())) return;
  const auto oldest = std::ranges::min_element(cache_.slots_, {},
                                               [](const Slot& slot) { return std::pair(slot.users, slot.last_use); });
  if (oldest->users > 0) return;
  const std::size_t index = oldest - cache_.slots_.begin();
  const bool evicts = oldest->serial != 0;
  cache_.vacate(*oldest);
  *oldest = {key.weak_from_this(), key.serial(), checksum, ++cache_.uses_, 1};
  cache_.slot_of_serial_[key.serial()] = index;
  lock.unlock();

  slots_.push_back(index);
  ++uploads_;
  if (evicts) queue.zero(*cache_.buffer_, index * kSlotBytes, kSlotBytes);  // The last key may have been longer.
  queue.upload(*cache_.buffer_, index * kSlotBytes, bytes_of(packed));
}

void RsaKeyCache::Lease::finish() {
  const std::lock_guard lock(cache_.mutex_);
  for (const std::size_t index : slots_) {
    cache_.slots_[index].is_uploaded = true;
    --cache_.slots_[index].users;
  }
  slots_.clear();
}

}  // namespace convoy::gpu
