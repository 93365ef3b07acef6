#include "core/base/table_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/bytes.h"
#include "core/base/lasting.h"

namespace convoy {
namespace {

// Every page size is a multiple of this, so an address has room for a size in these units.
constexpr std::size_t kUnit = 4096;

// One call maps a small block's pages for less than their faults would cost. A large table is built over many calls,
// and none of them should pay for all of it.
constexpr std::size_t kLargestPopulated = 256 << 10;

// NOLINTNEXTLINE(performance-no-int-to-ptr): one word must describe a spare, so that it can be taken without a lock.
void* address_in(std::uintptr_t spare) { return reinterpret_cast<void*>(spare - spare % kUnit); }
std::size_t size_in(std::uintptr_t spare) { return spare % kUnit * kUnit; }

constinit Undying<TableMemory> process_memory;

}  // namespace

TableMemory::~TableMemory() {
  while (unmap_a_spare()) {
  }
}

std::size_t TableMemory::size_of(std::size_t bytes) {
  const std::size_t page = getpagesize();
  return (std::max<std::size_t>(bytes, 1) + page - 1) / page * page;
}

std::size_t TableMemory::room_for(Use use) const {
  const std::size_t limit = limit_;
  const std::size_t others = held_[1 - static_cast<std::size_t>(use)];
  return std::min(share_of(use), limit - std::min(limit, others));
}

TableMemory::Block TableMemory::take(std::size_t bytes, Use use) {
  if (bytes > limit_) return {};
  const std::size_t size = size_of(bytes);
  std::size_t held = held_for(use);
  do {
    if (held + size > room_for(use)) return {};
  } while (!held_for(use).compare_exchange_weak(held, held + size));

  void* pages = take_spare(size);
  if (!pages) pages = map(size);
  if (!pages) {
    held_for(use) -= size;
    return {};
  }
  ++blocks_;
  return {pages, {this, size, use}};
}

void* TableMemory::take_spare(std::size_t size) {
  for (Spare& place : spares_) {
    std::uintptr_t spare = place;
    if (size_in(spare) == size && place.compare_exchange_strong(spare, 0)) return address_in(spare);
  }
  return nullptr;
}

// Spares of other sizes give way.
void* TableMemory::map(std::size_t size) {
  mapped_ += size;
  while (mapped_ > limit_ && unmap_a_spare()) {
  }
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (size <= kLargestPopulated ? MAP_POPULATE : 0);
  void* const pages = mapped_ > limit_ ? MAP_FAILED : mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (pages != MAP_FAILED) return pages;
  mapped_ -= size;
  return nullptr;
}

bool TableMemory::unmap_a_spare() {
  return std::ranges::any_of(spares_, [&](Spare& place) {
    const std::uintptr_t spare = place.exchange(0);
    if (spare != 0) unmap(address_in(spare), size_in(spare));
    return spare != 0;
  });
}

void TableMemory::unmap(void* pages, std::size_t size) {
  munmap(pages, size);
  mapped_ -= size;
}

void TableMemory::release(void* pages, std::size_t size, Use use) {
  if (use == Use::kKey) wipe({static_cast<std::uint8_t*>(pages), size});
  const auto takes_it = [&](Spare& place) {
    std::uintptr_t none = 0;
    return place == none && place.compare_exchange_strong(none, reinterpret_cast<std::uintptr_t>(pages) + size / kUnit);
  };
  if (size / kUnit >= kUnit || std::ranges::none_of(spares_, takes_it)) unmap(pages, size);
  held_for(use) -= size;
  --blocks_;
}

TableMemory& table_memory() { return process_memory.value; }

}  // namespace convoy
