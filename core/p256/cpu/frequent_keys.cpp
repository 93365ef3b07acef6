#include "core/p256/cpu/frequent_keys.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace convoy::p256 {
namespace {

// Of one admission. Each look at a table may miss the cache, and a lap of the buckets costs about as much as 32 do.
constexpr std::size_t kMostLooks = 512;
constexpr std::size_t kLooksInALap = 32;

}  // namespace

FrequentKeys::~FrequentKeys() {
  for (std::atomic<Entry*>& bucket : buckets_) {
    while (bucket) retire(bucket);
  }
  for (Entry* entry = retired_; entry;) delete std::exchange(entry, entry->next_retired_);
}

std::vector<PublicKey> FrequentKeys::credit(const Curve& curve, Requests requests, std::size_t most) {
  if (requests.empty() || room_ == 0) return {};
  count_misses(requests.size());
  if (held_ + first_size_ > room() && !retired_ && !may_evict_for(first_size_)) return {};

  // The keys of a batch may all be due at once, and must then take turns. So the first of them start a few uses early.
  const std::size_t due = earn_ - std::min<std::size_t>((requests.size() - 1) / most, earn_ / 4);
  std::vector<const P256Request*> earners;
  std::vector<std::uint64_t> hashes;
  for (const P256Request* request : requests.first(std::min(requests.size(), kMostCredits))) {
    const std::uint64_t key = hash(*request);
    if (is_timing_key(*request) || uses_.add(key) < due) continue;
    if (Reader(*this).find(*request)) {
      uses_.forget(key);
    } else if (earners.size() < most && std::ranges::find(hashes, key) == hashes.end()) {
      earners.push_back(request);
      hashes.push_back(key);
    }
  }
  if (earners.empty()) return {};

  std::vector<PublicKey> keys;
  for (const std::optional<PublicKey>& key : decode_keys(curve, earners)) {
    if (key) keys.push_back(*key);
  }
  return keys;
}

void FrequentKeys::admit(const PublicKey& key, std::size_t size, const std::function<std::unique_ptr<Entry>()>& make) {
  if (size > room()) return;
  const std::unique_lock lock(writer_, std::try_to_lock);
  if (!lock || entry_of(key, size)) return;
  if (!make_room(size)) {
    if (size > first_size_) reserved_ = std::max(reserved_, size);
    return;
  }

  std::unique_ptr<Entry> entry = make();
  if (!entry) return;
  std::atomic<Entry*>* link = &bucket_of(hash(key));
  while (*link && link->load()->size_ > size) link = &link->load()->next_;
  entry->size_ = size;
  entry->last_used_ = now_.load();
  entry->next_ = link->load();
  held_ += size;
  ++tables_;
  if (size >= reserved_) reserved_ = 0;
  least_wide_ = lesser_wide(least_wide_, size);
  lap_.least_wide = lesser_wide(lap_.least_wide, size);
  *link = entry.release();
  uses_.forget(hash(key));
}

FrequentKeys::Entry* FrequentKeys::entry_of(const PublicKey& key, std::size_t size) {
  Entry* entry = bucket_of(hash(key));
  while (entry && !(entry->size_ == size && entry->key == key)) entry = entry->next_;
  return entry;
}

void FrequentKeys::count_misses(std::size_t count) {
  const std::uint64_t misses = misses_.fetch_add(count, std::memory_order_relaxed) + count;
  if (misses > now_.load(std::memory_order_relaxed) + period_ / 16) now_.store(misses, std::memory_order_relaxed);
}

// Reserved room gives way to a smaller table when none is idle, as the wide table itself would.
std::size_t FrequentKeys::room_for(std::size_t size) const {
  const std::size_t all = room();
  return all - (size < reserved_ && may_have_idle() ? std::min(reserved_, all) : 0);
}

bool FrequentKeys::make_room(std::size_t size) {
  std::size_t looks = 0;
  for (std::size_t waiting = free_retired(); held_ - waiting + size > room_for(size);) {
    // A refusal is a miss, so that tables grow idle even when every key in use has a first one.
    if (looks >= kMostLooks || !may_evict_for(size)) return count_misses(1), false;
    if (evict_from_next_bucket(size, looks)) waiting = free_retired();
  }
  return held_ + size <= room_for(size);
}

// Evicts a table, or else takes the lap one step on. Busy first tables stay, so that more frequent keys than there is
// room for do not rebuild each other's without end.
bool FrequentKeys::evict_from_next_bucket(std::size_t size, std::size_t& looks) {
  const std::uint64_t now = now_;
  const std::size_t busy_victim = size == first_size_ && !may_have_idle() ? least_wide_.load() : 0;
  while (lap_.bucket + 1 < buckets_.size() && !buckets_[lap_.bucket]) ++lap_.bucket;
  for (std::atomic<Entry*>* link = &buckets_[lap_.bucket]; const Entry* entry = *link; link = &link->load()->next_) {
    ++looks;
    const std::uint64_t last_used = entry->last_used_.load(std::memory_order_relaxed);
    if (last_used + period_ <= now || entry->size_ == busy_victim) return retire(*link), true;
    lap_.oldest_use = std::min(lap_.oldest_use, last_used);
    lap_.least_wide = lesser_wide(lap_.least_wide, entry->size_);
  }
  lap_.bucket = (lap_.bucket + 1) % buckets_.size();
  if (lap_.bucket > 0) return false;
  looks += kLooksInALap;
  none_idle_before_ = std::exchange(lap_.oldest_use, now) + period_;
  least_wide_ = std::exchange(lap_.least_wide, 0);
  return false;
}

std::size_t FrequentKeys::lesser_wide(std::size_t least, std::size_t size) const {
  return size > first_size_ && (least == 0 || size < least) ? size : least;
}

// Readers that have reached the entry can still follow its link.
void FrequentKeys::retire(std::atomic<Entry*>& link) {
  Entry* entry = link;
  link = entry->next_.load();
  entry->retired_in_ = readers_.epoch();
  entry->next_retired_ = retired_;
  retired_ = entry;
}

// Returns the size of those that must wait for readers. The list runs from the latest to the earliest.
std::size_t FrequentKeys::free_retired() {
  if (!retired_) return 0;
  readers_.try_to_advance();
  readers_.try_to_advance();
  std::size_t waiting = 0;
  Entry* last_kept = nullptr;
  Entry* entry = retired_;
  for (; entry && entry->retired_in_ + 2 > readers_.epoch(); entry = entry->next_retired_) {
    waiting += entry->size_;
    last_kept = entry;
  }
  if (last_kept) {
    last_kept->next_retired_ = nullptr;
  } else {
    retired_ = nullptr;
  }
  while (entry) {
    const std::size_t size = entry->size_;
    delete std::exchange(entry, entry->next_retired_);
    held_ -= size;
    --tables_;
  }
  return waiting;
}

}  // namespace convoy::p256
