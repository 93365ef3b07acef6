// Counts the recent uses of keys, in a fixed space.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace convoy::p256 {

// Thread-safe, though a race may lose a use. A key is known only by its hash, so two may share a count. Either accident
// merely changes when a table is built.
class UseCounts {
 public:
  static constexpr unsigned kMost = 255;

  // Returns the key's count with this use, up to kMost.
  unsigned add(std::uint64_t hash) {
    Bucket& bucket = bucket_of(hash);
    Cell* least = &bucket.cells[0];
    for (Cell& cell : bucket.cells) {
      const std::uint32_t value = read(cell);
      if ((value & ~kMost) == tag_of(hash)) return write(cell, value + ((value & kMost) < kMost ? 1 : 0));
      if ((value & kMost) < (read(*least) & kMost)) least = &cell;
    }
    // A newcomer to a full bucket also wears down one other count, so keys that have gone do not hold it for ever.
    Cell& other = bucket.cells[hash % bucket.cells.size()];
    if (const std::uint32_t value = read(other); (read(*least) & kMost) > 0 && (value & kMost) > 0) {
      write(other, value - 1);
    }
    return write(*least, tag_of(hash) | 1);
  }

  void forget(std::uint64_t hash) {
    for (Cell& cell : bucket_of(hash).cells) {
      if ((read(cell) & ~kMost) == tag_of(hash)) write(cell, 0);
    }
  }

 private:
  // 24 bits of the hash, and below them the count.
  using Cell = std::atomic<std::uint32_t>;

  struct alignas(32) Bucket {
    std::array<Cell, 8> cells{};
  };

  static std::uint32_t tag_of(std::uint64_t hash) { return static_cast<std::uint32_t>(hash) & ~kMost; }
  static std::uint32_t read(const Cell& cell) { return cell.load(std::memory_order_relaxed); }
  static unsigned write(Cell& cell, std::uint32_t value) {
    cell.store(value, std::memory_order_relaxed);
    return value & kMost;
  }

  Bucket& bucket_of(std::uint64_t hash) { return buckets_[(hash >> 32) % buckets_.size()]; }

  std::array<Bucket, 1024> buckets_{};
};

}  // namespace convoy::p256
