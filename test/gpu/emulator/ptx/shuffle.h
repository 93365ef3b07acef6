// Which lane a shuffle reads.
#pragma once

#include "test/gpu/emulator/ptx/program.h"

namespace convoy::emulator {

// The lane that each lane reads, and whether it is within the clamp, as the PTX manual defines them.
template <Mode kMode>
[[gnu::always_inline]] inline void choose_sources(Plane& sources, Plane& in_range, const Plane& distances,
                                                  const Plane& controls) {
#pragma GCC ivdep
  for (int lane = 0; lane < int{kLanes}; ++lane) {
    const auto distance = static_cast<int>(distances[lane] & 31);
    const auto segment = static_cast<int>(controls[lane] >> 8 & 31);
    const int limit = (lane & segment) | (static_cast<int>(controls[lane] & 31) & ~segment);
    const int source = kMode == Mode::kUp          ? lane - distance
                       : kMode == Mode::kDown      ? lane + distance
                       : kMode == Mode::kButterfly ? lane ^ distance
                                                   : (lane & segment) | (distance & ~segment);
    const bool is_in_range = kMode == Mode::kUp ? source >= limit : source <= limit;
    in_range[lane] = is_in_range;
    sources[lane] = is_in_range ? source : lane;
  }
}

}  // namespace convoy::emulator
