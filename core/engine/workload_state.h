// The engine's record of each workload: its callers, its CPU routes, its queues, and where its calls go for now.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "core/engine/concurrency.h"
#include "core/engine/cpu_choice.h"
#include "core/engine/offload/offload_state.h"
#include "core/engine/options.h"
#include "core/engine/vector_queue.h"

namespace convoy::engine {

// Callers use it without the pool's lock.
struct WorkloadState {
  WorkloadState(const Workload& described, const Options& engine_options, std::span<const VectorCode* const> codes);

  std::size_t operation() const { return workload.traits().operation; }
  std::size_t cores() const;

  Load load_of_calls() const;
  Load load_of_array(std::size_t items) const { return {items, team_size(items, true), packing_cost.get()}; }

  // How many threads an array is worth, if they compute its items or only pack them.
  std::size_t team_size(std::size_t items, bool is_computing) const;

  // The calls that one could gather with for the vector code: a job's own thread's jobs, or the other threads.
  Load load_beside(bool is_job) const;

  const Workload& workload;
  const Options& options;
  WorkloadState* next = nullptr;

  // Set while a call has nothing to wait for. All but a sample of the calls then take this route at once.
  std::atomic<const CpuChoice::Route*> lone_route{nullptr};

  CpuChoice cpu;
  ConcurrencyEstimate concurrency;
  RunningCost packing_cost;  // Of encoding an array's item and decoding its result.

  // A thread starts its next job only when this one pauses, so jobs that compute at once hide those behind them. To
  // count them, one job now and then starts a probe by pausing, and all that arrive until it is back pause too.
  std::atomic<Seconds> next_probe{0};
  std::atomic<Seconds> probe_ends_by{0};

  VectorQueue gathering_threads;
  Sharded<VectorQueue> gathering_jobs;  // By thread, so that no job ever waits for another thread.

  OffloadState offload;
};

// Lock-free. A state is made at its workload's first call, and stays where it is.
class WorkloadStates {
 public:
  struct Iterator {
    WorkloadState& operator*() const { return *state; }
    void operator++() { state = state->next; }
    bool operator==(const Iterator&) const = default;

    WorkloadState* state;
  };

  WorkloadStates(const Options& options, std::vector<const VectorCode*> codes)
      : options_(options), codes_(std::move(codes)) {}
  WorkloadStates(const WorkloadStates&) = delete;
  ~WorkloadStates();

  WorkloadState& of(const Workload& workload) {
    WorkloadState* known = by_id_.at(workload.id()).load(std::memory_order_acquire);
    return known ? *known : add(workload);
  }

  Iterator begin() const { return {latest_}; }
  static Iterator end() { return {nullptr}; }

 private:
  WorkloadState& add(const Workload& workload);

  const Options& options_;
  const std::vector<const VectorCode*> codes_;
  std::array<std::atomic<WorkloadState*>, kMostWorkloads> by_id_{};
  std::atomic<WorkloadState*> latest_{nullptr};
};

}  // namespace convoy::engine
