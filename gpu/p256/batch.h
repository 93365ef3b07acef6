// One batch of P-256 verifications as the kernels see it: the jobs that go up, and the check of what comes back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/engine/request_buffer.h"
#include "gpu/kernels/p256/wire.h"
#include "gpu/p256/keys.h"

namespace convoy::gpu {

// The job that has p256_build_tables build this table.
p256_job p256_table_job(const P256KeyTable& table);

// The jobs lie in this order, so that a warp's threads do the same kind of work and the longest start first: a canary
// that must pass, the requests with new keys, the requests with key tables, and a canary that must fail.
class P256Batch {
 public:
  static constexpr std::size_t kCanaries = 2;

  // Fills `jobs`, which has room for the items and the canaries.
  P256Batch(std::span<p256_job> jobs, std::span<engine::Item> items, const P256KeyCache::Reader& reader);

  // How many of the first jobs have no table.
  std::uint32_t new_keys() const { return new_keys_; }

  // Gives each item its verdict, and returns the requests that had a valid key with no table. Throws unless every
  // result can be trusted.
  std::vector<const p256::P256Request*> unpack(std::span<const p256_result> results, const p256_header& header) const;

 private:
  struct Sent {
    std::uint64_t checksum;
    engine::Item* item;  // Null for a canary.
  };

  void pack(std::size_t place, const p256::P256Request& request, const P256KeyTable* table, engine::Item* item);

  std::span<p256_job> jobs_;
  std::vector<Sent> sent_;
  std::uint32_t first_nonce_;
  std::uint32_t new_keys_ = 0;
};

}  // namespace convoy::gpu
