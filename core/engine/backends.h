// The routes that an engine has besides the default provider.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "core/engine/counters.h"
#include "core/engine/device.h"
#include "core/engine/outcome.h"
#include "core/engine/service.h"
#include "core/engine/vector_code.h"

namespace convoy::engine {

struct Backends {
  Finder finder;                                // Empty if no device may be used.
  std::vector<const VectorCode*> vector_codes;  // Each is a candidate for the workloads that it takes.
  std::size_t vector_route = 0;                 // Whose counters they add to: an index into the route names.
  Reason without_device = Reason::kNoDevice;    // What to count when the finder finds nothing.

  // If given, it takes the place of the finder. Both arguments outlive the service.
  std::function<std::unique_ptr<Service>(const Options&, Counters&)> make_service;

  // A worker calls this once a device has compiled and tested a workload's kernels.
  std::function<void()> after_self_test = [] {};
};

}  // namespace convoy::engine
