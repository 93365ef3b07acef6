// The place from which a running function was called, and the words that its caller keeps until it returns: the
// registers that a call preserves, and then the lowest part of the caller's stack frame.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

namespace convoy::provider {

struct CallSite {
  // For a call on this thread's stack. A word that the unwinder cannot reach is null, and one that the caller does not
  // use may hold anything. The first use in a process makes a system call.
  static CallSite returning_to(const void* address);

  // The register that holds the pointer, or else the one word of the frame that does. An unused word may still have it
  // from an earlier call, so several words are no answer.
  std::optional<std::size_t> place_of(const void* pointer) const;

  const void* address = nullptr;
  std::array<const void*, 40> words{};
};

}  // namespace convoy::provider
