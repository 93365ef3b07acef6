#include "core/rsa/cpu/kept_constants.h"

#include <algorithm>
#include <new>
#include <utility>

#include "core/base/table_memory.h"

namespace convoy::rsa {

// It lies at the start of the block that it owns, and the constants follow it.
struct alignas(kMostLanes * sizeof(Word)) KeptConstants::Entry {
  Word* constants() { return reinterpret_cast<Word*>(this + 1); }

  // Returns the next.
  Entry* release() {
    const TableMemory::Block own = std::move(block);
    return older;
  }

  TableMemory::Block block;
  Layout layout;
  Entry* older;
};

KeptConstants::~KeptConstants() {
  for (Entry* entry = newest_; entry;) entry = entry->release();
}

const Word* KeptConstants::find(const Layout& layout) const {
  for (Entry* entry = newest_.load(std::memory_order_acquire); entry; entry = entry->older) {
    if (entry->layout == layout) return entry->constants();
  }
  return nullptr;
}

void KeptConstants::offer(const Layout& layout, std::span<const Word> constants) const {
  Entry* older = newest_;
  if (++offers_ % kOffersToKeep != 0 || find(layout)) return;
  TableMemory::Block block = table_memory().take(sizeof(Entry) + constants.size_bytes(), TableMemory::Use::kKey);
  if (!block) return;
  void* const pages = block.data();
  Entry* const entry = new (pages) Entry{std::move(block), layout, older};
  std::ranges::copy(constants, entry->constants());
  if (!newest_.compare_exchange_strong(older, entry)) entry->release();
}

}  // namespace convoy::rsa
