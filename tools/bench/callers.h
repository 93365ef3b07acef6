// Keeps callers busy for a while, alone, as threads or as ASYNC jobs, and times each call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/engine/system.h"

namespace convoy::tools::bench {

using engine::Seconds;

// Does a caller's next operation, and returns whether the answer was right. Must not throw, and must fit a job's stack.
using Call = std::function<bool()>;

struct Timing {
  std::vector<float> latencies;  // One for each call.
  Seconds elapsed = 0;
  std::uint64_t wrong = 0;

  void add(Seconds latency, bool is_right) {
    latencies.push_back(static_cast<float>(latency));
    elapsed += latency;
    wrong += is_right ? 0 : 1;
  }
  double calls_per_second() const { return static_cast<double>(latencies.size()) / elapsed; }
  Seconds percentile(double share);
};

// A caller makes its next call as soon as the last has returned. None starts after `duration`, but the first caller
// always makes one, and the time that the last ones take counts.
Timing time_alone(const Call& call, Seconds duration);
Timing time_threads(std::span<const Call> calls, Seconds duration);
Timing time_jobs(std::span<const Call> calls, Seconds duration);  // All on this thread.

}  // namespace convoy::tools::bench
