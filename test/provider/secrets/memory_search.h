// Looks for secrets in all of this process's memory, including what has been freed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace convoy::test {

// Two words that follow each other, or one if `second` is 0. They are kept inverted, so that they do not find
// themselves.
struct Needle {
  std::uint64_t inverted_first;
  std::uint64_t inverted_second;
};

// From now on, free leaves small blocks as they are, so that nothing can overwrite what they held.
void keep_freed_blocks();

// How often each occurs.
std::vector<std::size_t> search_memory(std::span<const Needle> needles);

}  // namespace convoy::test
