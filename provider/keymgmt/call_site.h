// The place from which a running function was called, and the words that its caller keeps until it returns: the
// registers that a call preserves, and then the lowest part of the caller's stack frame.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>

namespace convoy::provider {

struct CallSite {
  static constexpr std::size_t kWords = 40;
  using Places = std::bitset<kWords>;

  // For a call on this thread's stack. The words are all null if the unwinder cannot reach it.
  static CallSite returning_to(const void* address);

  Places places_of(const void* pointer) const;

  const void* address = nullptr;
  std::array<const void*, kWords> words{};
};

}  // namespace convoy::provider
