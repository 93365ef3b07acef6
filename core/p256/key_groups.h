// Looks ahead in an array that the CPU will verify. It builds the tables that the keys' uses will pay for, and brings
// each key's items together, so that its table stays in the cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "convoy/p256.h"
#include "core/p256/cpu/table_store.h"

namespace convoy::p256 {

// Fewer items gain less than the look costs. More would keep the other cores waiting while one sorts.
inline constexpr std::size_t kFewestToGroup = 256;
inline constexpr std::size_t kMostToGroup = 1 << 18;

// Takes up to kMostToGroup items, and returns their indexes in the order to verify them. It returns none if their own
// order is as good, or if memory is short.
std::vector<std::uint32_t> group_by_key(TableStore& tables, std::span<const convoy_p256_item> items);

}  // namespace convoy::p256
