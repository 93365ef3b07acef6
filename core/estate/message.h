// An ESTATE message, and what is to be done to it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "convoy/estate.h"

namespace convoy::estate {

using Variant = convoy_estate_variant;
using Message = convoy_estate_message;

inline constexpr std::size_t kVariantCount = 3;
inline constexpr std::size_t kBlockSize = 16;  // Also that of a key, a nonce and a tag.

inline bool have_same_lengths(const Message& a, const Message& b) {
  return a.size == b.size && a.aad_size == b.aad_size;
}

// An output may be its input or lie apart from it, but not this.
inline bool overlap_partly(const std::uint8_t* a, const std::uint8_t* b, std::size_t size) {
  const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(a) - reinterpret_cast<std::uintptr_t>(b);
  return distance != 0 && (distance < size || -distance < size);
}

struct Job {
  Variant variant;
  bool opening;
};

// Whether this processor runs the variant on AES-NI, some twenty times faster than the portable code.
inline bool has_instructions_for([[maybe_unused]] Variant variant) {
#if defined(__x86_64__)
  return variant != CONVOY_ESTATE_TWEGIFT_128 && __builtin_cpu_supports("aes") && __builtin_cpu_supports("ssse3");
#else
  return false;
#endif
}

}  // namespace convoy::estate
