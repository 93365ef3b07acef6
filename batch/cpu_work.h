// Work on the caller's own thread, by the default provider or by the vector code, and the timing of both.
#pragma once

#include <cstddef>
#include <span>

#include "batch/task.h"
#include "batch/worker_pool.h"

namespace convoy::batch {

class CpuWork {
 public:
  // Only a sample of the work is timed. A lone caller's is timed by the wall clock, which needs no system call. That of
  // others is timed by their threads' CPU time, since they may lose their cores meanwhile.
  enum class Timing { kNone, kWallClock, kCpuTime };

  CpuWork(WorkerPool& pool, WorkloadState& state) : pool_(pool), state_(state) {}

  void compute_by_default(Task& task, std::size_t first, std::size_t end, Timing timing) const;

  // Returns the vector route, or why none of the results may be used. The first call runs the code's self-test.
  Outcome run_vector_batch(std::span<Item> items, Timing timing) const;

 private:
  bool pass_self_test() const;

  WorkerPool& pool_;
  WorkloadState& state_;
};

}  // namespace convoy::batch
