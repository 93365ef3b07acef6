// The private keys that stay on a device between batches. A key that is not here travels with its batch, so a full
// cache never makes a batch wait.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/rsa/key.h"
#include "gpu/runner.h"

namespace convoy::gpu {

// Thread-safe.
class RsaKeyCache {
 public:
  struct Hit {
    std::uint32_t offset;  // In words.
    std::uint64_t checksum;
  };

  // What one batch uses of the cache, none of which is replaced until `finish`. A batch that fails never finishes: its
  // commands may still be running, so its slots stay out of use.
  class Lease {
   public:
    explicit Lease(RsaKeyCache& cache) : cache_(cache) {}

    const Buffer& buffer() const { return *cache_.buffer_; }
    std::optional<Hit> find(const rsa::RsaKey& key);

    // Queues a copy of the packed key, which must stay in pinned memory meanwhile, if there is room for it.
    void offer(const rsa::RsaKey& key, rsa::Limbs packed, std::uint64_t checksum, Queue& queue);

    // Call once the queue has finished and the batch is found good.
    void finish();

   private:
    RsaKeyCache& cache_;
    std::vector<std::size_t> slots_;
    std::size_t uploads_ = 0;
  };

  RsaKeyCache(Runner& runner, std::size_t slots);
  ~RsaKeyCache();

  // Finishes the queue if there was anything to wipe.
  void forget_dead_keys(Queue& queue);

 private:
  struct Slot {
    std::weak_ptr<const engine::Key> key;
    std::uint64_t serial = 0;  // 0 in an empty slot.
    std::uint64_t checksum = 0;
    std::uint64_t last_use = 0;
    std::size_t users = 0;
    bool is_uploaded = false;
  };

  void vacate(Slot& slot);

  std::unique_ptr<Queue> wiping_queue_;
  std::unique_ptr<Buffer> buffer_;
  std::mutex mutex_;
  SecretVector<Slot> slots_;
  std::unordered_map<std::uint64_t, std::size_t> slot_of_serial_;
  std::uint64_t uses_ = 0;
};

}  // namespace convoy::gpu
