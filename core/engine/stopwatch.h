// Times a piece of work.
#pragma once

#include <algorithm>
#include <optional>

#include "core/engine/system.h"

namespace convoy::engine {

// The wall clock needs no system call. CPU time is for a thread that may lose its core meanwhile.
enum class Timing { kNone, kWallClock, kCpuTime };

class Stopwatch {
 public:
  explicit Stopwatch(Timing timing)
      : wall_start_(timing == Timing::kNone ? 0 : now()),
        cpu_start_(timing == Timing::kCpuTime ? std::optional(thread_cpu_time()) : std::nullopt) {}

  // Some sandboxes count CPU time in ticks, so that it reads either as nothing or as more than has passed.
  Seconds read() const {
    const Seconds cpu_time = cpu_start_ ? thread_cpu_time() - *cpu_start_ : 0;
    const Seconds wall_time = now() - wall_start_;
    return cpu_time > 0 ? std::min(cpu_time, wall_time) : wall_time;
  }

 private:
  const Seconds wall_start_;
  const std::optional<Seconds> cpu_start_;
};

}  // namespace convoy::engine
