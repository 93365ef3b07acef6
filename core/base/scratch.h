// Working space for a batch. Large blocks are kept for each core, and not in malloc's arenas: there are up to eight of
// those for each core, and each would hold on to the most that its threads had ever used.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

namespace convoy {

struct ScratchRelease {
  bool is_mapped = false;
  void operator()(void* block) const;
};

inline constexpr std::size_t kScratchAlignment = 64;

// Uninitialised, and never wiped, so a caller must wipe any secrets that it puts there. It takes no lock. Throws
// std::bad_alloc.
std::unique_ptr<void, ScratchRelease> take_scratch(std::size_t bytes);

template <class Value>
std::unique_ptr<Value[], ScratchRelease> scratch_for(std::size_t count) {
  static_assert(std::is_trivially_destructible_v<Value> && alignof(Value) <= kScratchAlignment);
  auto block = take_scratch(count * sizeof(Value));
  std::uninitialized_default_construct_n(static_cast<Value*>(block.get()), count);
  const ScratchRelease release = block.get_deleter();
  return {static_cast<Value*>(block.release()), release};
}

}  // namespace convoy
