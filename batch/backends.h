// The routes that an engine has besides the default provider.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "batch/device.h"
#include "batch/outcome.h"
#include "batch/vector_code.h"

namespace convoy::batch {

struct Backends {
  std::vector<Finder> finders;
  std::vector<const VectorCode*> vector_codes;  // A workload goes to the first that takes it.
  std::size_t vector_route = 0;                 // Whose counters they add to: an index into the route names.
  Reason without_device = Reason::kNoDevice;    // What to count when the finders find nothing.

  // A worker calls this once a device has compiled and tested a workload's kernels.
  std::function<void()> after_self_test = [] {};
};

}  // namespace convoy::batch
