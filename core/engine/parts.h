// What an engine is made of.
#pragma once

#include <memory>
#include <utility>

#include "core/engine/cpu_work.h"
#include "core/engine/offload/worker_pool.h"

namespace convoy::engine {

struct Parts : std::enable_shared_from_this<Parts> {
  Parts(Options given, const Backends& backends)
      : options(std::move(given)),
        vector_route(Outcome::route(backends.vector_route)),
        counters(options),
        states(options, backends.vector_codes),
        pool(*this, options, backends, counters, states) {}

  const Options options;
  const Outcome vector_route;
  Counters counters;
  WorkloadStates states;
  Sharded<CpuWork::SpareScratch> scratch;
  WorkerPool pool;
};

}  // namespace convoy::engine
