#include "core/engine/request_allocator.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>

#include "core/base/cores.h"

namespace convoy::engine {
namespace {

// The pieces that one thread of an array has in flight take about this much.
constexpr std::size_t kBytesForEachCore = 8 << 20;

std::atomic<std::size_t> large_bytes_in_use{0};

bool is_a_burst(std::size_t bytes_in_use) { return bytes_in_use > kBytesForEachCore * available_cores(); }

}  // namespace

void note_large_block(std::size_t size) { large_bytes_in_use += size; }

void release_large_block(MutableBytes block) {
  if (!is_a_burst(large_bytes_in_use.fetch_sub(block.size()))) return;
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(block.data()) % page;
  madvise(block.data() + skipped, (block.size() - skipped) / page * page, MADV_DONTNEED);
}

}  // namespace convoy::engine
