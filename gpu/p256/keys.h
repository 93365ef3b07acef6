// Which P-256 keys have a table on a device, and in which slot. The policy is the host's, in
// core/p256/cpu/frequent_keys.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "core/p256/cpu/frequent_keys.h"

namespace convoy::gpu {

struct P256KeyTable {
  p256::PublicKey key;
  std::uint32_t slot;
  std::uint32_t seal;
};

// Thread-safe.
class P256KeyCache {
 public:
  struct Limits {
    std::size_t slots;  // Numbered from 1: slot 0 is the generator's.
    unsigned earn;      // These two are as for FrequentKeys.
    std::uint64_t period;
  };

  // A batch holds one while it is in flight. Until then no slot that it has found is given to another key.
  class Reader {
   public:
    explicit Reader(P256KeyCache& cache) : generator_(cache.generator_), reader_(cache.keys_) {}

    const P256KeyTable& generator() const { return generator_; }

    const P256KeyTable* find(const p256::P256Request& request) const {
      if (const auto* found = reader_.find(request)) return &static_cast<const Slot*>(found)->table;
      return p256::has_key(request, generator_.key) ? &generator_ : nullptr;
    }

   private:
    const P256KeyTable& generator_;
    p256::FrequentKeys::Reader reader_;
  };

  explicit P256KeyCache(Limits limits);

  // The generator signs the canaries, so one table serves them both as the key's and as the generator's.
  const P256KeyTable& generator() const { return generator_; }

  // Counts requests with valid keys that were verified without a table.
  void credit(p256::Requests requests);

  // Gives slots to the keys that have earned them, and has `build` fill those. They are used once it has returned.
  void build_earned(const std::function<void(std::span<const P256KeyTable>)>& build);

 private:
  // Made and destroyed only within FrequentKeys::admit, or with the cache.
  struct Slot final : p256::FrequentKeys::Entry {
    Slot(const p256::PublicKey& point, std::vector<std::uint32_t>& vacant_slots);
    ~Slot() override { vacant.push_back(table.slot); }

    std::vector<std::uint32_t>& vacant;
    P256KeyTable table;
  };

  const P256KeyTable generator_;
  std::mutex mutex_;
  std::vector<p256::PublicKey> earned_;
  std::vector<std::uint32_t> vacant_;
  p256::FrequentKeys keys_;
};

}  // namespace convoy::gpu
