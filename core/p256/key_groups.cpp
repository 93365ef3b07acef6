#include "core/p256/key_groups.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <functional>
#include <new>
#include <optional>
#include <utility>

#include "core/base/cores.h"
#include "core/base/team.h"
#include "core/p256/encoding.h"

namespace convoy::p256 {
namespace {

using Items = std::span<const convoy_p256_item>;
using Indexes = std::span<const std::uint32_t>;

// Empty if the key is too short to have one.
Bytes x_of(const convoy_p256_item& item) {
  constexpr std::size_t kCoordinateSize = sizeof(P256Number);
  return item.public_key && item.public_key_size > kCoordinateSize ? Bytes(item.public_key + 1, kCoordinateSize)
                                                                   : Bytes();
}

// A counting sort by a hash of the key, which takes linear time whatever the keys are. Few of them share a bucket.
struct Buckets {
  explicit Buckets(Items items) : ends(std::bit_ceil(items.size())), order(items.size()) {
    std::vector<std::uint32_t> buckets(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      std::uint64_t bits = 0;
      if (const Bytes x = x_of(items[i]); !x.empty()) std::memcpy(&bits, x.last(sizeof bits).data(), sizeof bits);
      buckets[i] = static_cast<std::uint32_t>((bits * 0x9E3779B97F4A7C15 >> 40) & (ends.size() - 1));
      ++ends[buckets[i]];
    }
    std::uint32_t start = 0;
    for (std::uint32_t& end : ends) start += std::exchange(end, start);
    for (std::uint32_t i = 0; i < items.size(); ++i) order[ends[buckets[i]]++] = i;
  }

  std::vector<std::uint32_t> ends;  // Of each bucket, in `order`.
  std::vector<std::uint32_t> order;
};

struct Earner {
  P256Request request;
  std::size_t uses;
};

// The bucket's first key, if it has no table, and enough uses to earn one.
std::optional<Earner> earner_in(TableStore& tables, Items items, Indexes bucket) {
  if (bucket.size() < kUsesAheadThatEarnATable) return std::nullopt;
  const convoy_p256_item& first = items[bucket[0]];
  Earner key{};
  if (x_of(first).empty() || !read_public_key(key.request, {first.public_key, first.public_key_size}) ||
      tables.has_table(key.request)) {
    return std::nullopt;
  }
  key.uses = std::ranges::count_if(bucket, [&](auto i) { return std::ranges::equal(x_of(items[i]), x_of(first)); });
  return key.uses >= kUsesAheadThatEarnATable ? std::optional(key) : std::nullopt;
}

void build_on_all_cores(TableStore& tables, std::span<const TableStore::Admitted> admitted) {
  const std::size_t step = tables.curve().lanes();
  std::atomic<std::size_t> taken = 0;
  const auto work = [&] {
    for (std::size_t first = taken.fetch_add(step); first < admitted.size(); first = taken.fetch_add(step)) {
      tables.build_ahead(admitted.subspan(first, std::min(step, admitted.size() - first)));
    }
  };
  run_team(admitted.size() < 2 * step ? 1 : std::min(admitted.size() / step, cores_within_reach()), work);
}

}  // namespace

std::vector<std::uint32_t> group_by_key(TableStore& tables, Items items) try {
  Buckets buckets(items);
  std::vector<Earner> earners;
  std::size_t start = 0, used = 0;
  for (const std::uint32_t end : buckets.ends) {
    if (end == start) continue;
    const Indexes bucket = Indexes(buckets.order).subspan(start, end - start);
    if (const auto earner = earner_in(tables, items, bucket)) earners.push_back(*earner);
    ++used;
    start = end;
  }

  // The busiest go first, in case the room runs out.
  std::ranges::sort(earners, std::greater(), &Earner::uses);
  std::vector<TableStore::Wanted> wanted;
  wanted.reserve(earners.size());
  for (const Earner& each : earners) wanted.push_back({each.request, tables.layout_for(each.uses, earners.size())});
  build_on_all_cores(tables, tables.admit_ahead(wanted));

  // With under four uses of a key, few of its entries would be read twice.
  if (used == 1 || 4 * used > items.size()) return {};
  return std::move(buckets.order);
} catch (const std::bad_alloc&) {
  return {};
}

}  // namespace convoy::p256
