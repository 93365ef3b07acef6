// Decides which keys have tables, and finds them. The host has one of these, and so has each GPU. It holds keys and
// tables only, never a verdict.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/base/table_memory.h"
#include "core/p256/cpu/keys.h"
#include "core/p256/cpu/readers.h"
#include "core/p256/cpu/use_counts.h"
#include "core/p256/table_policy.h"

namespace convoy::p256 {

// Devices are timed on this key, so it must stay as slow as the new keys that it stands for.
inline bool is_timing_key(const P256Request& request) { return request.key_x == kP256NewKeyRequest.key_x; }

// Thread-safe and fork-safe. No function waits: what cannot be done now is refused, and is asked for again at the key's
// next use. Time is counted in misses, which are uses that wanted a table and had none.
class FrequentKeys {
 public:
  // Of one batch. A GPU answers requests faster than several threads could share out counts for them all.
  static constexpr std::size_t kMostCredits = 2048;

  struct Limits {
    std::size_t room = 0;        // For all tables together, in any unit, and including those that wait to be freed.
    std::size_t first_size = 0;  // Of a key's first table. Larger ones give way to it when no table is idle.
    unsigned earn = 0;           // The uses that earn a first table. At most UseCounts::kMost.
    std::uint64_t period = 0;    // A table that has gone unused for this long is idle, and gives way to any other.

    const TableMemory* memory = nullptr;  // If tables are taken from this, what its other users hold narrows the room.
  };

  // The base of a table. It lives at least as long as the Reader that found it.
  class Entry {
   public:
    explicit Entry(const PublicKey& point) : key(point) {}
    virtual ~Entry() = default;

    const PublicKey key;
    TryLock builder;
    std::atomic<bool> is_ready = false;  // Set by the builder, once the table may be read.

   private:
    friend FrequentKeys;
    std::size_t size_ = 0;
    std::atomic<std::uint64_t> last_used_ = 0;
    std::atomic<Entry*> next_ = nullptr;  // In its bucket, where the largest comes first.
    Entry* next_retired_ = nullptr;
    std::uint64_t retired_in_ = 0;  // An epoch.
  };

  // What it finds counts as used.
  class Reader {
   public:
    explicit Reader(FrequentKeys& keys) : keys_(keys), visit_(keys.readers_) {}

    // The largest table of the request's key that is ready, or null.
    Entry* find(const P256Request& request) const {
      Entry* entry = keys_.bucket_of(keys_.hash(request));
      while (entry && !(has_key(request, entry->key) && entry->is_ready.load(std::memory_order_acquire))) {
        entry = entry->next_;
      }
      return used(entry);
    }

    // The key's table of this size, ready or not, or null.
    Entry* find(const PublicKey& key, std::size_t size) const { return used(keys_.entry_of(key, size)); }

   private:
    // Time moves in coarse steps, so a busy table's line of the cache is seldom written.
    Entry* used(Entry* entry) const {
      const std::uint64_t now = keys_.now_.load(std::memory_order_relaxed);
      if (entry && entry->last_used_.load(std::memory_order_relaxed) < now) {
        entry->last_used_.store(now, std::memory_order_relaxed);
      }
      return entry;
    }

    FrequentKeys& keys_;
    Readers::Visit visit_;
  };

  // All zeros, so that a static one costs nothing until it is used.
  constexpr FrequentKeys() = default;
  ~FrequentKeys();

  // Once only. Until then there is no room.
  void set_limits(const Limits& limits) {
    first_size_ = limits.first_size;
    earn_ = limits.earn;
    period_ = limits.period;
    memory_ = limits.memory;
    room_ = limits.room;
  }
  bool has_room() const { return room_ > 0; }
  std::size_t room() const {
    return has_room() && memory_ ? memory_->room_for(TableMemory::Use::kCache) : room_.load();
  }

  // Counts requests that were verified without a table, and returns up to `most` different keys that have now earned
  // one. Forgeries count too, so that they cost no more than valid signatures. Only points on the curve are returned.
  std::vector<PublicKey> credit(const Curve& curve, Requests requests, std::size_t most);

  // Makes room for a table that is still to be built, and adds what `make` returns, unless that is null. Does nothing
  // if the key has one of this size. It must be asked again if readers keep what it evicts from being freed, or if its
  // search, which is bounded, runs out. A table larger than a first one then has its room kept, for as long as any
  // table is idle.
  void admit(const PublicKey& key, std::size_t size, const std::function<std::unique_ptr<Entry>()>& make);

  // How much of the room is taken.
  std::size_t size() const { return held_; }
  std::size_t tables() const { return tables_; }

 private:
  // Salted with addresses, which the system randomises, so that nobody can choose keys that collide.
  std::uint64_t hash(const P256Number& x, bool has_odd_y) const {
    const auto mix = [](Word a, Word b) {
      const number::DoubleWord product = number::DoubleWord{a} * b;
      return static_cast<Word>(product) ^ static_cast<Word>(product >> 64);
    };
    const U256 words = number::resized<4>(x);
    const Word salt =
        mix(reinterpret_cast<std::uintptr_t>(this) ^ kN[0], reinterpret_cast<std::uintptr_t>(&kN) ^ kB[0]);
    return mix(mix(words[0] ^ salt, words[1] + salt) + Word{has_odd_y}, kB[1]) ^ mix(words[2] - salt, words[3] ^ ~salt);
  }
  std::uint64_t hash(const P256Request& request) const { return hash(request.key_x, has_odd_y(request)); }
  std::uint64_t hash(const PublicKey& key) const { return hash(key.x, has_odd_y(key)); }

  std::atomic<Entry*>& bucket_of(std::uint64_t hash) { return buckets_[(hash >> 48) % buckets_.size()]; }
  Entry* entry_of(const PublicKey& key, std::size_t size);

  void count_misses(std::size_t count);
  bool may_have_idle() const { return now_ >= none_idle_before_; }
  bool may_evict_for(std::size_t size) const { return may_have_idle() || (size == first_size_ && least_wide_ > 0); }
  std::size_t room_for(std::size_t size) const;
  bool make_room(std::size_t size);
  bool evict_from_next_bucket(std::size_t size, std::size_t& looks);
  std::size_t lesser_wide(std::size_t least, std::size_t size) const;
  void retire(std::atomic<Entry*>& link);
  std::size_t free_retired();

  std::atomic<std::size_t> room_ = 0;  // Set last. The other limits are read only once it is above 0.
  std::size_t first_size_ = 0;
  unsigned earn_ = 0;
  std::uint64_t period_ = 0;
  const TableMemory* memory_ = nullptr;

  std::atomic<std::uint64_t> now_ = 0;
  std::array<std::atomic<Entry*>, 8192> buckets_{};
  Readers readers_;
  UseCounts uses_;
  alignas(64) std::atomic<std::uint64_t> misses_ = 0;

  // Written only under the lock. At every step, held_ is at least the size of the linked and the retired tables.
  alignas(64) TryLock writer_;
  std::atomic<std::size_t> held_ = 0;
  std::atomic<std::size_t> tables_ = 0;  // Those that held_ covers.
  std::atomic<std::uint64_t> none_idle_before_ = 0;
  std::atomic<std::size_t> least_wide_ = 0;  // The least size of a table that is larger than a first one, or 0.
  std::atomic<Entry*> retired_ = nullptr;
  std::size_t reserved_ = 0;  // The size of a wide table that was refused.

  // The search goes round the buckets, over many calls. The end of a lap renews none_idle_before_ and least_wide_.
  struct Lap {
    std::size_t bucket = 0;
    std::uint64_t oldest_use = 0;
    std::size_t least_wide = 0;
  } lap_;
};

}  // namespace convoy::p256
