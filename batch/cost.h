// The cost model: how long a device and the CPU would each take, and from what batch size the device is sooner.
#pragma once

#include <cstddef>
#include <limits>
#include <span>

#include "batch/system.h"

namespace convoy::batch {

// A crossover that no crowd reaches.
inline constexpr std::size_t kNever = std::numeric_limits<std::size_t>::max();

// What parking and waking one caller costs the cores. A blocked thread costs two context switches, a job none.
inline constexpr Seconds kJobHandOff = 1.5e-6;
inline constexpr Seconds kThreadHandOff = 6e-6;

// What one device's batches of one workload cost.
struct BatchCost {
  Seconds fixed = 0;
  Seconds per_request = 0;
  double declined = 0;  // The share of requests that the CPU has to answer again.

  // The line through a batch of one and a batch of `size`.
  static BatchCost through(Seconds time_of_one, std::size_t size, Seconds time);

  Seconds time_of(std::size_t size) const { return fixed + per_request * static_cast<double>(size); }

  void learn(std::size_t size, Seconds time, std::size_t declined_count);
};

// The CPU as a route.
struct CpuEstimate {
  Seconds per_request;
  std::size_t cores;  // Those that the callers can use.
  Seconds hand_off;

  Seconds time_for(std::size_t requests) const;
};

// A device as a route, at this moment.
struct DeviceEstimate {
  BatchCost cost;
  std::size_t capacity;
  std::size_t parallel;  // How many batches it computes side by side at full speed.
  bool shares_cores;
  double load_limit;  // The share of time that it may be busy.
  Seconds wait;       // Until it could start on another batch.

  // The time that it needs once started, and the time from now.
  Seconds work_for(std::size_t requests) const;
  Seconds time_for(std::size_t requests) const { return wait + work_for(requests); }

  // The smallest batch worth launching. A device that shares the cores must save them more than it takes.
  std::size_t smallest_useful_batch(Seconds cpu_per_request) const;
};

// The smallest crowd of callers, up to `most`, that some device would keep serving sooner than the CPU; or kNever.
std::size_t find_crossover(std::span<const DeviceEstimate> devices, const CpuEstimate& cpu, std::size_t most);

// How many of the queued requests one of the devices should take: as many as it finishes before any other could finish
// them all, so that a slow device helps a fast one and never holds it up. May be 0.
std::size_t fair_share(const DeviceEstimate& device, std::span<const DeviceEstimate> devices, std::size_t queued);

}  // namespace convoy::batch
