// A value of which each thread works on a copy of its own, since a cache line that cores share costs more than a short
// call does.
#pragma once

#include <array>
#include <cstddef>

namespace convoy {

// Counts the calling thread among those that have asked, from 0.
unsigned thread_ordinal();

// Threads beyond the first kShards share with others, so the value must still be thread-safe.
template <class Value, std::size_t kShards = 64>
class Sharded {
 public:
  struct alignas(64) Shard {
    Value value{};
  };

  Value& of_this_thread() { return shards_[thread_ordinal() % kShards].value; }

  auto begin() { return shards_.begin(); }
  auto end() { return shards_.end(); }
  auto begin() const { return shards_.begin(); }
  auto end() const { return shards_.end(); }

 private:
  std::array<Shard, kShards> shards_{};
};

}  // namespace convoy
