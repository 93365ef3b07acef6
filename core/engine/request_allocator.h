// The memory of requests. malloc keeps what it is given back, which suits steady work but not a burst from more threads
// than there are cores. So the pages of such a burst go back to the system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "core/base/bytes.h"

namespace convoy::engine {

// For blocks of at least kLargeBlock bytes.
inline constexpr std::size_t kLargeBlock = 128 << 10;
void note_large_block(std::size_t size);
void release_large_block(MutableBytes block);

// Wipes what it frees.
template <class T>
struct RequestAllocator {
  static_assert(std::is_same_v<T, std::uint8_t>);
  using value_type = T;

  T* allocate(std::size_t size) {
    T* block = std::allocator<T>().allocate(size);
    if (size >= kLargeBlock) note_large_block(size);
    return block;
  }
  void deallocate(T* block, std::size_t size) {
    wipe({block, size});
    if (size >= kLargeBlock) release_large_block({block, size});
    std::allocator<T>().deallocate(block, size);
  }
  bool operator==(const RequestAllocator&) const = default;
};

}  // namespace convoy::engine
