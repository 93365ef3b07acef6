#include "core/engine/workload_state.h"

#include <algorithm>
#include <utility>

#include "core/base/cores.h"

namespace convoy::engine {

WorkloadState::WorkloadState(const Workload& described, const Options& engine_options,
                             std::span<const VectorCode* const> codes)
    : workload(described),
      options(engine_options),
      cpu(workload, options.is_enabled(operation()) ? codes : codes.first(0), options.crossover),
      packing_cost(30e-9 + 0.2e-9 * real(workload.traits().item_bytes)),
      offload(workload, options.is_enabled(operation())) {}

std::size_t WorkloadState::cores() const { return options.cores > 0 ? options.cores : available_cores(); }

// Past the most threads that are told apart, every caller is taken for a thread.
Load WorkloadState::load_of_calls() const {
  const std::size_t callers = concurrency.peak(), threads = concurrency.threads();
  if (callers <= threads || threads == ConcurrencyEstimate::kMostThreads) return load_beside(false);
  return {callers, std::min(threads, cores()), load_beside(true).hand_off};
}

Load WorkloadState::load_beside(bool is_job) const {
  const std::size_t callers = concurrency.peak(), threads = concurrency.threads();
  if (is_job && options.share_descriptor) return {callers / threads, 1, kSharedJobHandOff};
  if (is_job) return {callers / threads, 1, kJobHandOff, -kOwnWakeSaves};
  const std::size_t blocked = threads == ConcurrencyEstimate::kMostThreads ? callers : std::min(callers, threads);
  return {blocked, std::min(blocked, cores()), kThreadHandOff, kThreadTimer};
}

std::size_t WorkloadState::team_size(std::size_t items, bool is_computing) const {
  const Seconds work = real(items) * (is_computing ? cpu.best_for(items).time_for_each_of(items) : packing_cost.get());
  const std::size_t slices = std::min(static_cast<std::size_t>(work / kCpuSlice), items);
  return slices < 2 ? 1 : std::min(slices, cores());
}

WorkloadStates::~WorkloadStates() {
  for (WorkloadState* state = latest_; state;) delete std::exchange(state, state->next);
}

// A state is listed before any caller has it. One that loses a race stays in the list, unused.
WorkloadState& WorkloadStates::add(const Workload& workload) {
  auto* made = new WorkloadState(workload, options_, codes_);
  while (!latest_.compare_exchange_weak(made->next, made)) {
  }
  WorkloadState* earlier = nullptr;
  return by_id_[workload.id()].compare_exchange_strong(earlier, made) ? *made : *earlier;
}

}  // namespace convoy::engine
