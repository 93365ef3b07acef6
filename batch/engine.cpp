#include "batch/engine.h"

#include <utility>

#include "base/cancellation.h"
#include "batch/array_run.h"
#include "batch/call_run.h"
#include "batch/worker_pool.h"

namespace convoy::batch {

Engine::Engine(Options options, const Backends& backends)
    : pool_(std::make_shared<WorkerPool>(std::move(options), backends)),
      options_(pool_->options()),
      counters_(pool_->counters()) {}

void Engine::run(const Workload& workload, Task& task) {
  const std::size_t operation = workload.traits().operation;
  if (is_enabled(operation) && pool_->router().is_worth_routing(workload)) {
    return counters_.count_calls(operation, CallRun(*pool_, pool_->state_of(workload), task).run());
  }
  task.compute(0);
  counters_.count_calls(operation, is_enabled(operation) ? Reason::kBelowCrossover : Reason::kDisabled);
}

void Engine::run_array(const Workload& workload, Task& task, std::size_t count) {
  if (count == 0) return;
  const CancellationDeferred deferred;
  ArrayRun(*pool_, pool_->state_of(workload), task, count, is_enabled(workload.traits().operation)).run();
}

void Engine::forget_dead_keys() { pool_->forget_dead_keys(); }
void Engine::stop() { pool_->stop(); }
bool Engine::has_spoiled_forks() const { return pool_->has_spoiled_forks(); }

}  // namespace convoy::batch
