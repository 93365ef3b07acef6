#include "batch/device_state.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace convoy::batch {

Seconds DeviceEstimate::work_for(std::size_t requests) const {
  if (requests <= capacity) return cost.time_of(requests);
  return cost.time_of(capacity) * static_cast<double>(requests) / static_cast<double>(capacity);
}

DeviceState::DeviceState(std::unique_ptr<Device> found)
    : device(std::move(found)), traits(device->traits()), supports(kMostWorkloads) {
  assignments.reserve(kMostStreams);
}

DeviceState::Support& DeviceState::support_for(const WorkloadState& state) {
  std::optional<Support>& support = supports[state.workload.id()];
  if (!support) support = {.capacity = std::min(device->capacity(state.workload), state.queue.limit())};
  return *support;
}

// A self-test may compile for a long time, so it does not count against the batches that may be in flight.
bool DeviceState::can_take_more() const {
  const std::size_t self_tests = std::ranges::count(assignments, Assignment::Kind::kSelfTest, &Assignment::kind);
  return assignments.size() < std::min(streams, most_batches + self_tests);
}

// Streams overlap their batches' fixed costs, but share the device's arithmetic units.
DeviceEstimate DeviceState::estimate_for(const WorkloadState& state, double load_limit, Seconds now) {
  const Support& support = support_for(state);
  Seconds until_stream_is_free = can_take_more() || assignments.empty() ? 0 : kForever;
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
  for (std::optional<Support>& support : supports) {
    if (support) support->stage = Support::Stage::kUnwanted;
  }
}

}  // namespace convoy::batch
