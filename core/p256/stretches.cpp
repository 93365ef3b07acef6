#include "core/p256/stretches.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "core/p256/encoding.h"

namespace convoy::p256 {
namespace {

using Items = std::span<const convoy_p256_item>;

// The devices run dry at the end of each stretch, so stretches are few and long.
constexpr std::size_t kShortestBlock = 16'384;
constexpr std::size_t kMostBlocks = 16;

// Reads the key of an item in the given one of `parts` equal parts, at a place that no pattern of keys keeps step with.
bool read_sample(P256Request& request, Items items, std::size_t part, std::size_t parts) {
  const std::size_t size = items.size() / parts;
  const convoy_p256_item& item = items[part * size + (part * part * part * 0x9E3779B97F4A7C15 >> 32) % size];
  return item.public_key && read_public_key(request, {item.public_key, item.public_key_size});
}

// A new key costs about six times what one with a table does, so a mixture is nearer to new keys from a quarter up.
bool is_mostly_frequent(TableStore& tables, Items items) {
  const std::size_t samples = std::min<std::size_t>(items.size(), 16);
  std::size_t new_keys = 0;
  for (std::size_t i = 0; i < samples && 4 * new_keys <= samples; ++i) {
    P256Request request;
    if (read_sample(request, items, i, samples) && !tables.has_table(request)) ++new_keys;
  }
  return 4 * new_keys <= samples;
}

// Likely to be true if there are no more keys than the default room has tables for.
bool repeats_keys(Items items) {
  std::array<std::uint64_t, 128> keys{};
  std::size_t count = 0;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    P256Request request;
    if (read_sample(request, items, i, keys.size())) std::memcpy(&keys[count++], &request.key_x[24], sizeof keys[0]);
  }
  const std::span found(keys.data(), count);
  std::ranges::sort(found);
  return std::ranges::adjacent_find(found) != found.end();
}

}  // namespace

Stretch first_stretch(TableStore& tables, Items items, std::size_t done) {
  if (!tables.has_room()) return {items.size(), p256_verify()};
  const std::size_t block = std::max(kShortestBlock, items.size() / kMostBlocks);
  const auto block_at = [&](std::size_t first) {
    return items.size() - first < 2 * block ? items.subspan(first) : items.subspan(first, block);
  };
  const bool is_frequent = is_mostly_frequent(tables, block_at(0));
  std::size_t count = block_at(0).size();
  while (count < items.size() && is_mostly_frequent(tables, block_at(count)) == is_frequent) {
    count += block_at(count).size();
  }
  if (is_frequent) return {count, p256_verify_frequent()};

  // New keys that repeat are about to earn tables, so it is worth looking again soon, and then less and less often.
  const std::size_t trial = std::max(kShortestBlock, 4 * done);
  return {count >= 2 * trial && repeats_keys(items.first(count)) ? trial : count, p256_verify()};
}

const engine::Workload& workload_for(TableStore& tables, Items items) {
  return is_mostly_frequent(tables, items) ? p256_verify_frequent() : p256_verify();
}

}  // namespace convoy::p256
