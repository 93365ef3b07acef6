#include "core/engine/cpu_work.h"

#include <exception>
#include <new>

#include "core/base/cancellation.h"

namespace convoy::engine {
namespace {

using Health = WorkloadState::Vector::Health;

}  // namespace

void CpuWork::compute_by_default(Task& task, std::size_t first, std::size_t end, Timing timing) const {
  const Stopwatch stopwatch(timing);
  end - first == 1 ? task.compute(first) : task.compute_range(first, end);
  if (timing == Timing::kNone) return;
  const Seconds time = stopwatch.read();
  for (std::size_t index = first; index < end; ++index) {
    if (!task.was_typical(index)) return;
  }
  Router::learn_default_cost(state_, time / static_cast<double>(end - first), now());
}

Outcome CpuWork::run_vector_batch(std::span<Item> items, Timing timing) const {
  WorkloadState::Vector& vector = state_.vector;
  try {
    if (vector.health != Health::kSound && !pass_self_test()) {
      return vector.health == Health::kBroken ? Reason::kFault : Reason::kStarting;
    }
    const Stopwatch stopwatch(timing);
    for (std::size_t first = 0; first < items.size(); first += vector.shape.full) {
      vector.code->run(state_.workload, items.subspan(first, std::min(vector.shape.full, items.size() - first)));
    }
    if (timing != Timing::kNone) Router::learn_vector_cost(state_, items.size(), stopwatch.read(), now());
    pool_.counters().count_batch(state_.operation(), pool_.vector_route(), items.size());
    return pool_.vector_route();
  } catch (const std::bad_alloc&) {
    Health testing = Health::kTesting;
    vector.health.compare_exchange_strong(testing, Health::kUntested);
    return Reason::kNoResources;
  } catch (const std::exception& error) {
    vector.health = Health::kBroken;
    pool_.counters().count_faults(1, {"CPU code"}, error.what());
    pool_.counters().note_phase({"CPU code"}, Monitor::DevicePhase::kLost);
    pool_.options().say({"the vector code for ", state_.workload.traits().name, " is lost for good: ", error.what()});
    return Reason::kFault;
  }
}

// While one caller tests the code, others use the default provider, unless the settings ask for every batch.
bool CpuWork::pass_self_test() const {
  const CancellationDeferred deferred;
  std::atomic<Health>& health = state_.vector.health;
  Health seen = Health::kUntested;
  if (!health.compare_exchange_strong(seen, Health::kTesting)) {
    if (seen != Health::kTesting || pool_.options().is_measuring()) return seen == Health::kSound;
  }
  state_.vector.code->self_test(state_.workload);
  for (seen = health; seen != Health::kBroken && !health.compare_exchange_weak(seen, Health::kSound);) {
  }
  return seen != Health::kBroken;
}

}  // namespace convoy::engine
