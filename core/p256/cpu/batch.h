// Verifies a batch of requests: it finds their tables and scalars, and gives each to the fastest way of summing.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/p256/cpu/table_store.h"

namespace convoy::p256 {

// Larger batches would share their inversions more widely, but their points would outgrow the second-level cache.
inline constexpr std::size_t kFullBatch = 32;

// The uses that count towards tables.
struct Uses {
  std::vector<const P256Request*> without_table;  // Only those with valid keys.
  std::optional<PublicKey> busy_key;
};

// Answers up to a full batch of items of any kind. It declines one if an addition meets equal or opposite points, which
// takes a key or a digest made for the purpose. A whole sum at infinity is not declined, but refused.
Uses verify_var(TableStore& store, std::span<engine::Item> items);

}  // namespace convoy::p256
