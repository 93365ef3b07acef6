// The constants of a key's modulus, kept for each layout in which the key is often used. They count against the setting
// `table_memory`, and are wiped with the key. Constants that are not kept are made for each call.
#pragma once

#include <atomic>
#include <span>

#include "core/rsa/cpu/layout.h"

namespace convoy::rsa {

// Thread-safe. It takes no lock, so a fork cannot leave one held.
class KeptConstants {
 public:
  // Mapping their pages costs as much as making them this many times.
  static constexpr unsigned kOffersToKeep = 16;

  KeptConstants() = default;
  KeptConstants(const KeptConstants&) = delete;
  ~KeptConstants();

  // Null if there are none. They are aligned to any row.
  const Word* find(const Layout& layout) const;

  // Keeps a copy, if the key has earned that and there is room.
  void offer(const Layout& layout, std::span<const Word> constants) const;

 private:
  struct Entry;

  mutable std::atomic<Entry*> newest_{nullptr};
  mutable std::atomic<unsigned> offers_{0};
};

}  // namespace convoy::rsa
