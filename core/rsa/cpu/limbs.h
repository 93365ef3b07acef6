// Moves numbers between the lanes' short limbs and whole words. Constant time.
#pragma once

#include <cstddef>
#include <cstring>

#include "core/base/number.h"
#include "core/rsa/cpu/multiplier.h"

namespace convoy::rsa {

// At least 57 bits of a little-endian number, from this one up. Those beyond its end are zeros.
inline number::Word bits_from(Bytes value, std::size_t position) {
  number::Word word = 0;
  const std::size_t first = position / 8;
  if (first + sizeof word <= value.size()) {
    std::memcpy(&word, &value[first], sizeof word);
  } else {
    for (std::size_t i = value.size(); i > first; --i) word = word << 8 | value[i - 1];
  }
  return word >> position % 8;
}

inline std::uint32_t limb_of(Bytes value, std::size_t index) {
  return static_cast<std::uint32_t>(bits_from(value, kLimbBits * index) & kLimbMask);
}

// Sets one lane to a number that is already in short limbs, and returns the row after it.
inline Row* set_lane(Row* rows, std::size_t lane, std::span<const std::uint32_t> limbs) {
  for (const std::uint32_t limb : limbs) rows++->lanes[lane] = limb;
  return rows;
}

// Sets one lane to a little-endian number, which must fit.
inline void put(std::span<Row> rows, std::size_t lane, Bytes value) {
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].lanes[lane] = limb_of(value, i);
}

// The reverse. The number must fit.
inline void get(number::MutableWords out, std::span<const Row> rows, std::size_t lane) {
  std::ranges::fill(out, 0);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t word = kLimbBits * i / 64, shift = kLimbBits * i % 64;
    if (word < out.size()) out[word] |= rows[i].lanes[lane] << shift;
    if (word + 1 < out.size()) out[word + 1] |= rows[i].lanes[lane] >> 1 >> (63 - shift);
  }
}

}  // namespace convoy::rsa
