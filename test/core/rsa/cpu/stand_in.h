// The multipliers' own source over other lanes than the processor's. These run anywhere, and under Valgrind.
#pragma once

#include <cstddef>
#include <vector>

#include "core/rsa/cpu/multiplier.h"

namespace convoy::test {

// Over the instructions' definitions.
rsa::MakeMultiplier avx2_stand_in, ifma_stand_in;

// Those lose the carry that this counts down to, and none if it is negative.
inline thread_local std::ptrdiff_t carries_to_keep = -1;

// The last step of the IFMA multiplier for five rows.
void settle_five_rows(rsa::Word* out, const rsa::Word* columns);

// In these, a lane holds the most that it could. No branch depends on a value, so one run covers every input.
rsa::MakeMultiplier avx2_bounds, ifma_bounds;

struct BoundsSeen {
  bool has_overflowed = false;
  std::vector<bool> can_carry;  // For each carry that was taken.
};
inline thread_local BoundsSeen bounds_seen;

}  // namespace convoy::test
