#include "test/provider/secrets/memory_search.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <bitset>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

extern "C" void __libc_free(void* block);

namespace convoy::test {
namespace {

std::atomic<bool> are_blocks_kept{false};

std::uint64_t inverted_word_at(const char* place) {
  std::uint64_t word = 0;
  std::memcpy(&word, place, sizeof word);
  return ~word;
}

// Reads through the kernel, since other threads may unmap memory meanwhile.
template <class Visit>
void for_each_written_page(const Visit& visit) {
  const std::size_t size = getpagesize();
  std::ifstream maps("/proc/self/maps"), memory;
  memory.rdbuf()->pubsetbuf(nullptr, 0);
  memory.open("/proc/self/mem", std::ios::binary);
  std::vector<char> page(size + 16);
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t start = 0, end = 0;
    char dash = 0;
    std::string access;
    std::istringstream(line) >> std::hex >> start >> dash >> end >> access;
    if (!access.starts_with("rw")) continue;
    for (; start < end; start += size) {
      unsigned char is_resident = 0;
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      if (mincore(reinterpret_cast<void*>(start), size, &is_resident) != 0 || (is_resident & 1) == 0) continue;
      memory.clear();
      memory.seekg(static_cast<std::streamoff>(start)).read(page.data(), static_cast<std::streamsize>(page.size()));
      if (static_cast<std::size_t>(memory.gcount()) >= size) visit(std::span(page).first(size));
      explicit_bzero(page.data(), page.size());
    }
  }
}

}  // namespace

void keep_freed_blocks() { are_blocks_kept = true; }

std::vector<std::size_t> search_memory(std::span<const Needle> needles) {
  std::bitset<1 << 16> beginnings;
  for (const Needle& needle : needles) beginnings.set(needle.inverted_first & 0xFFFF);
  std::vector<std::size_t> counts(needles.size());
  for_each_written_page([&](std::span<const char> page) {
    for (const char& place : page) {
      const std::uint64_t first = inverted_word_at(&place);
      if (!beginnings[first & 0xFFFF]) continue;
      for (std::size_t i = 0; i < needles.size(); ++i) {
        const auto& [its_first, its_second] = needles[i];
        counts[i] += first == its_first && (its_second == ~0UL || inverted_word_at(&place + 8) == its_second);
      }
    }
  });
  return counts;
}

}  // namespace convoy::test

extern "C" void free(void* block) noexcept {
  if (!convoy::test::are_blocks_kept || malloc_usable_size(block) > (1 << 16)) __libc_free(block);
}
