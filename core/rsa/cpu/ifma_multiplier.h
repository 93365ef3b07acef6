// Chooses among the IFMA multipliers, over the instructions of core/base/ifma_lanes.h or a stand-in for them.
#pragma once

#include <cstddef>

#include "core/rsa/cpu/ifma_batch.h"
#include "core/rsa/cpu/ifma_spread.h"

namespace convoy::rsa {

// The multipliers' Lanes: those instructions, and what rows.h lists.
template <class Instructions>
struct Limbs52 : Instructions {
  using Row [[gnu::vector_size(64)]] = Word;
  static constexpr std::size_t kLimbBits = 52;
  static constexpr Word kLimbMask = (Word{1} << kLimbBits) - 1;

  [[gnu::always_inline]] static Row limb(Row x) { return x & kLimbMask; }
  [[gnu::always_inline]] static Row carry(Row x) { return x >> kLimbBits; }
  [[gnu::always_inline]] static Row select(Row mask, Row a, Row b) { return b ^ ((a ^ b) & mask); }
};

// Ten limbs of 52 bits hold 512 bits, with 8 to spare.
template <class Lanes>
Multiplier ifma_multiplier_over(std::size_t bits, std::size_t numbers) {
  const std::size_t limbs = bits / 512 * 10, width = kMostLanes / numbers;
  if (width == 1) return MultiplierFrom<Lanes, IfmaBatch<Lanes>>::make(bits, width, limbs);
  if (limbs <= 3 * width) return MultiplierFrom<Lanes, IfmaSpread<Lanes, 3>>::make(bits, width, limbs);
  if (limbs <= 5 * width) return MultiplierFrom<Lanes, IfmaSpread<Lanes, 5>>::make(bits, width, limbs);
  if (limbs <= 8 * width) return MultiplierFrom<Lanes, IfmaSpread<Lanes, 8>>::make(bits, width, limbs);
  return MultiplierFrom<Lanes, IfmaSpread<Lanes, 10>>::make(bits, width, limbs);
}

}  // namespace convoy::rsa
