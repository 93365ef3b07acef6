// A signed number on each lane, in limbs that leave room for carries, and what can be done to it without multiplying.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/p256/cpu/expressions.h"

namespace convoy::p256 {

// It is *carried* if all its limbs but the top one are in [0, 2^kBits). The top limb has the sign.
template <class Lanes, std::size_t kCount, int kBits>
struct alignas(8 * Lanes::kLanes) Limbs {
  using Limb = typename Lanes::Limb;
  static constexpr std::size_t kTop = kCount - 1;
  static constexpr int kTopBits = 256 - kBits * static_cast<int>(kTop);

  template <Limbwise A>
  [[gnu::always_inline]] void read(const A& a) {
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kCount; ++i) limbs[i] = a.limb(i);
  }

  [[gnu::always_inline]] void carry() {
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kTop; ++i) {
      limbs[i + 1] = limbs[i + 1] + (limbs[i] >> kBits);
      limbs[i] = low_bits(limbs[i], kBits);
    }
  }

  // Subtracts p times what the top limb holds above 2^256, once `margin` is added to it. It does not carry.
  [[gnu::always_inline]] void fold(std::int64_t margin = 0) {
    const Limb top = limbs[kTop] + Lanes::limb(margin), times = top >> kTopBits;
    limbs[kTop] = low_bits(top, kTopBits) - Lanes::limb(margin);
    add_at(224, times);
    subtract_at(192, times);
    subtract_at(96, times);
    add_at(0, times);
  }

  [[gnu::always_inline]] void add_at(int bit, Limb a) { limbs[bit / kBits] = limbs[bit / kBits] + (a << bit % kBits); }
  [[gnu::always_inline]] void subtract_at(int bit, Limb a) {
    limbs[bit / kBits] = limbs[bit / kBits] - (a << bit % kBits);
  }

  [[gnu::always_inline]] static Limb low_bits(Limb a, int bits) {
    return a & Lanes::limb((std::int64_t{1} << bits) - 1);
  }

  Limb limbs[kCount];
};

}  // namespace convoy::p256
