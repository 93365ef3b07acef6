// Work on the caller's own thread, by the default provider or by the vector code, and the timing of both.
#pragma once

#include <cstddef>
#include <span>

#include "core/engine/stopwatch.h"
#include "core/engine/task.h"
#include "core/engine/worker_pool.h"

namespace convoy::engine {

class CpuWork {
 public:
  CpuWork(WorkerPool& pool, WorkloadState& state) : pool_(pool), state_(state) {}

  void compute_by_default(Task& task, std::size_t first, std::size_t end, Timing timing) const;

  // Returns the vector route, or why none of the results may be used. The first call runs the code's self-test.
  Outcome run_vector_batch(std::span<Item> items, Timing timing) const;

 private:
  bool pass_self_test() const;

  WorkerPool& pool_;
  WorkloadState& state_;
};

}  // namespace convoy::engine
