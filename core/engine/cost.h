// What a device costs, learnt from the work that it does.
#pragma once

#include <cstddef>

#include "core/engine/system.h"

namespace convoy::engine {

// The time of a batch on a device.
struct BatchCost {
  Seconds fixed = 0;
  Seconds per_request = 0;

  // The line through a batch of one and a batch of `size`.
  static BatchCost through(Seconds time_of_one, std::size_t size, Seconds time);

  Seconds time_of(std::size_t size) const { return fixed + per_request * static_cast<double>(size); }

  void learn(std::size_t size, Seconds time);
};

// A device as a route for one workload, at this moment.
struct DeviceEstimate {
  // The time that it needs once started.
  Seconds work_for(std::size_t requests) const;

  BatchCost cost;
  std::size_t capacity;
  bool shares_cores = false;
  double load_limit = 1;  // The share of time that it may be busy.
  Seconds wait = 0;       // Until it could start on another batch.
};

}  // namespace convoy::engine
