// How routing describes work, whether that is single calls or an array.
#pragma once

#include <cstddef>

#include "core/engine/system.h"

namespace convoy::engine {

struct Load {
  std::size_t requests;
  std::size_t cores;        // Those that its callers can use.
  Seconds hand_off;         // What it costs those cores to put one request into a batch and take its answer out.
  Seconds more_on_cpu = 0;  // What a batch on the CPU adds to that. It may be negative.
};

// A blocked thread costs two context switches, and a timer if it waits for other callers and not for a worker. A job
// costs neither, and with the shared descriptor no system call either. One that waits for a batch on the CPU wakes
// itself, which spares a check of its descriptor.
inline constexpr Seconds kThreadHandOff = 6e-6;
inline constexpr Seconds kThreadTimer = 6e-6;
inline constexpr Seconds kJobHandOff = 2.5e-6;
inline constexpr Seconds kOwnWakeSaves = 0.25e-6;
inline constexpr Seconds kSharedJobHandOff = 0.7e-6;

// A batch that callers wait for must win by this much, so that an error in the estimates slows nobody.
inline constexpr double kMargin = 1.1;

// An array's CPU work is taken about this much at a time. It is also the least that pays for starting a thread.
inline constexpr Seconds kCpuSlice = 250e-6;

constexpr double real(std::size_t count) { return static_cast<double>(count); }

}  // namespace convoy::engine
