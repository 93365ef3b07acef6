#include "batch/device_state.h"

#include <algorithm>
#include <cmath>

namespace convoy::batch {

Seconds DeviceEstimate::work_for(std::size_t requests) const {
  if (requests <= capacity) return cost.time_of(requests);
  return cost.time_of(capacity) * static_cast<double>(requests) / static_cast<double>(capacity);
}

DeviceState::Support& DeviceState::support_for(const WorkloadState& state) {
  const auto [entry, is_new] = supports.try_emplace(state.workload.id());
  if (is_new) entry->second.capacity = std::min(device->capacity(state.workload), state.queue.limit());
  return entry->second;
}

// Streams overlap their batches' fixed costs, but share the device's arithmetic units.
DeviceEstimate DeviceState::estimate_for(const WorkloadState& state, double load_limit, Seconds now) {
  const Support& support = support_for(state);
  Seconds until_stream_is_free = assignments.size() < streams || assignments.empty() ? 0 : kForever;
  Seconds arithmetic_left = 0;
  for (const Assignment* assignment : assignments) {
    // A batch that is late is expected to be as late again.
    const Seconds left = std::abs(assignment->expected_end - now);
    until_stream_is_free = std::min(until_stream_is_free, left / load_limit);
    if (assignment->state != &state) continue;
    arithmetic_left += std::min(left, support.cost.per_request * static_cast<double>(assignment->size));
  }
  return {.cost = support.cost,
          .capacity = support.capacity,
          .shares_cores = traits.shares_cores,
          .load_limit = load_limit,
          .wait = std::max({until_stream_is_free, arithmetic_left, rest_until - now})};
}

void DeviceState::close(Phase next) {
  phase = next;
  ++generation;
  assignments.clear();
  has_dead_keys = false;
  for (auto& [id, support] : supports) support.stage = Support::Stage::kUnwanted;
}

}  // namespace convoy::batch
