// The batch engine: it answers a task on the route that finishes soonest, and always answers it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "batch/counters.h"
#include "batch/device.h"
#include "batch/options.h"
#include "batch/task.h"
#include "batch/workload.h"

namespace convoy::batch {

class WorkerPool;
class WorkloadQueue;

// Thread-safe. Starts no thread and no device until calls overlap. Must not be used in the child of a fork.
class Engine {
 public:
  // `without_device` is the reason to count when the finders find nothing.
  Engine(Options options, std::vector<Finder> finders, Reason without_device = Reason::kNoDevice);
  Engine(const Engine&) = delete;
  ~Engine() { stop(); }

  // Answers item 0. May pause the caller's ASYNC job, so the caller must hold no lock and no error mark.
  void run(const Workload& workload, Task& task);

  // Answers items 0 to count - 1, on devices and on several cores at once. Blocks the thread, even within a job.
  void run_array(const Workload& workload, Task& task, std::size_t count);

  // Counts a call that the CPU answered because no workload covers it.
  void count_unsupported(std::size_t operation, std::size_t calls = 1) {
    counters_.count_calls(operation, is_enabled(operation) ? Reason::kUnsupported : Reason::kDisabled, calls);
  }

  // Has the devices wipe what they hold of keys that no longer exist. Returns at once.
  void forget_dead_keys();

  // Sends all calls to the CPU from now on, and closes the devices.
  void stop();

  std::vector<Counters::Reading> counters() const { return counters_.read(); }

  // Whether a driver has been started that the child of a fork cannot use. The child may ask this.
  bool has_spoiled_forks() const;

 private:
  bool is_enabled(std::size_t operation) const { return (options_.enabled_operations >> operation & 1) != 0; }
  Outcome offload(WorkloadQueue& lane, Task& task, Seconds arrival);
  bool is_crowd_enough(WorkloadQueue& lane, Seconds now);

  const std::shared_ptr<WorkerPool> pool_;
  const Options& options_;
  Counters& counters_;
};

}  // namespace convoy::batch
