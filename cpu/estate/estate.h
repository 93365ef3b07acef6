// ESTATE on the host. Time and addresses depend on lengths only, never on a key, a message or a verdict.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "convoy/estate.h"

namespace convoy::estate {

using Variant = convoy_estate_variant;
using Message = convoy_estate_message;

inline constexpr std::size_t kVariantCount = 3;
inline constexpr std::size_t kBlockSize = 16;  // Also that of a key, a nonce and a tag.

// This many neighbours with the same lengths run side by side, several times faster.
inline constexpr std::size_t kWideLanes = 8;

inline bool have_same_lengths(const Message& a, const Message& b) {
  return a.size == b.size && a.aad_size == b.aad_size;
}

// An output may be its input or lie apart from it, but not this.
inline bool overlap_partly(const std::uint8_t* a, const std::uint8_t* b, std::size_t size) {
  const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(a) - reinterpret_cast<std::uintptr_t>(b);
  return distance != 0 && (distance < size || -distance < size);
}

// What is to be done to a message.
struct Job {
  Variant variant;
  bool opening;
};

// Seals or opens with the fastest code that this CPU runs. Sets each message's verdict to 1, or to 0 if it was opened
// and is not genuine, and then its output is zeros. Ends by wiping the stack, so long spans are cheaper.
void crypt(Job job, std::span<const Message> messages, std::uint8_t* verdicts);

// Whether the variant runs on AES-NI.
bool has_instructions_for(Variant variant);

}  // namespace convoy::estate
