// Garbage, at the speed of a copy.
#include "test/gpu/emulator/machine/memory.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

namespace convoy::emulator {

void fill_with_garbage(void* memory, std::size_t size) {
  static std::atomic<std::uint64_t> seed = 1;
  std::uint64_t state = seed.fetch_add(1, std::memory_order_relaxed) * 0x9E3779B97F4A7C15;
  std::array<std::uint64_t, 509> pattern;
  for (std::uint64_t& word : pattern) {
    state = state * 6364136223846793005 + 1442695040888963407;
    word = state ^ state >> 29;
  }
  for (std::size_t done = 0; done < size; done += sizeof pattern) {
    std::memcpy(static_cast<std::uint8_t*>(memory) + done, pattern.data(), std::min(sizeof pattern, size - done));
  }
}

}  // namespace convoy::emulator
