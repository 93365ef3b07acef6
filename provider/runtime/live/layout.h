// The live counters that one user's processes share. Those of a program all add to the same cells, so a total outlasts
// any process, and the size is fixed. Any of them may write anything here: nothing that is read is trusted.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/engine/outcome.h"
#include "core/operations.h"

namespace convoy::runtime::live {

// Raise this with any change to the layout, but for one in the next three numbers.
inline constexpr int kVersion = 2;
inline constexpr std::size_t kOperations = kOperationNames.size();
inline constexpr std::size_t kRoutes = kRouteNames.size();
inline constexpr std::size_t kOutcomes = engine::kReasonNames.size() + kRoutes;

using Cell = std::atomic<std::uint64_t>;
static_assert(Cell::is_always_lock_free);

template <class Value>
using ByOperationAndRoute = std::array<std::array<Value, kRoutes>, kOperations>;
template <class Value>
using ByOperationAndOutcome = std::array<std::array<Value, kOutcomes>, kOperations>;

// Longer text is cut.
template <std::size_t kSize>
class Text {
 public:
  void set(std::string_view text) {
    for (std::size_t i = 0; i < kSize; ++i) letters_[i].store(i < text.size() ? text[i] : 0, std::memory_order_relaxed);
  }
  std::string get() const {
    const std::string text(letters_.begin(), letters_.end());
    return text.substr(0, text.find('\0'));
  }

 private:
  std::array<std::atomic<char>, kSize> letters_;
};

// Gives each name a lasting index, with no lock that a killed process could leave held. Names that come too late share
// the last index.
template <std::size_t kCount>
class Names {
 public:
  static constexpr std::size_t kLongest = 96;

  std::size_t index_of(std::string_view name) {
    const std::uint64_t hash = std::hash<std::string_view>()(name.substr(0, kLongest)) | 1;
    std::size_t index = 0;
    for (; index < kCount - 1; ++index) {
      std::uint64_t seen = 0;
      if (hashes_[index].compare_exchange_strong(seen, hash) || seen == hash) break;
    }
    if (!has(index)) texts_[index].set(index < kCount - 1 ? name : "(others)");
    is_written_[index] = 1;
    return index;
  }

  bool has(std::size_t index) const { return is_written_[index] != 0; }
  std::string operator[](std::size_t index) const { return texts_[index].get(); }

 private:
  std::array<Cell, kCount> hashes_;
  std::array<std::atomic<char>, kCount> is_written_;
  std::array<Text<kLongest>, kCount> texts_;
};

// Bucket i has the values up to 2^i that no earlier one has, and the last has all the rest.
struct Histogram {
  static constexpr std::size_t kBuckets = 20;

  void add(std::uint64_t value) {
    const std::size_t bucket = std::bit_width(std::max<std::uint64_t>(value, 1) - 1);
    counts[std::min(bucket, kBuckets - 1)].fetch_add(1, std::memory_order_relaxed);
    sum.fetch_add(value, std::memory_order_relaxed);
  }

  std::array<Cell, kBuckets> counts;
  Cell sum;
};

// What a lone call adds to. Threads take different ones, so that they seldom share a line of the cache.
struct alignas(64) Shard {
  ByOperationAndOutcome<Cell> calls;
  ByOperationAndRoute<Histogram> batch_sizes;
};

struct Errors {
  Cell count;
  Cell last_time;
  Text<256> last;
};

struct Program {
  static constexpr std::size_t kMostDevices = 16;

  Cell processes;
  Cell faults;
  Names<kMostDevices> devices;
  std::array<Errors, kMostDevices> errors;
  ByOperationAndRoute<Histogram> waits;  // In microseconds.
  std::array<Shard, 16> shards;
};

// What a process holds, which counts only while it lives. A killed one cannot say so, so records are never freed. They
// are taken in turn, and a process whose record has been taken over takes another at its next call.
struct alignas(64) Holdings {
  static constexpr unsigned kPhaseBits = 4;
  static constexpr std::uint64_t kPhaseMask = (1U << kPhaseBits) - 1;
  static_assert(kPhaseBits * Program::kMostDevices <= 64);

  Cell ticket;  // Its turn, counted from 1.
  Cell pid;
  Cell taken_at;  // In seconds since the boot. A process that started later has only been given the same pid.
  Cell program;
  Cell tables;
  Cell table_bytes;
  Cell phases;  // By the program's devices, from the lowest bits up.
};

struct Segment {
  static constexpr std::size_t kMostPrograms = 128;
  static constexpr std::uint64_t kMagic = 0x636f6e766f790000 + kVersion;

  Cell magic;
  Cell token;           // Tells it from a later segment that is given the same id.
  Text<PATH_MAX> file;  // The one that names it.
  Cell mount;           // Tells the mount in which its maker saw that file from any other.
  Cell tickets;
  Names<kMostPrograms> names;
  std::array<Program, kMostPrograms> programs;
  std::array<Holdings, 4096> holdings;
};

}  // namespace convoy::runtime::live
