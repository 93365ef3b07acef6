#include "core/base/scratch.h"

#include <sched.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <new>

namespace convoy {
namespace {

// Every mapped block has the larger size. Only the pages that are touched take memory.
constexpr std::size_t kSmallestMapped = 24 << 10;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kLargestMapped = 0;  // The sanitizer sees overruns only on the heap.
#else
constexpr std::size_t kLargestMapped = 512 << 10;
#endif

// As many as one batch holds at a time, on a cache line of their own.
struct alignas(64) Spares : std::array<std::atomic<void*>, 2> {};

constinit std::array<Spares, 64> spares_by_core{};

Spares& spares_of_this_core() { return spares_by_core[static_cast<unsigned>(sched_getcpu()) % spares_by_core.size()]; }

}  // namespace

std::unique_ptr<void, ScratchRelease> take_scratch(std::size_t bytes) {
  if (bytes < kSmallestMapped || bytes > kLargestMapped) {
    return {operator new (bytes, std::align_val_t{kScratchAlignment}), {}};
  }
  for (std::atomic<void*>& place : spares_of_this_core()) {
    if (void* spare = place.exchange(nullptr)) return {spare, {.is_mapped = true}};
  }
  void* const pages = mmap(nullptr, kLargestMapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {pages, {.is_mapped = true}};
}

// The last to come back is the first to be taken again, so that the same block serves the same purpose.
void ScratchRelease::operator()(void* block) const {
  if (!is_mapped) return operator delete (block, std::align_val_t{kScratchAlignment});
  for (std::atomic<void*>& place : spares_of_this_core()) {
    block = place.exchange(block);
    if (!block) return;
  }
  munmap(block, kLargestMapped);
}

}  // namespace convoy
