#include "core/engine/offload/device_state.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace convoy::engine {

DeviceState::DeviceState(std::unique_ptr<Device> found)
    : device(std::move(found)), traits(device->traits()), supports(kMostWorkloads) {
  assignments.reserve(kMostStreams);
}

DeviceState::Support& DeviceState::support_for(const WorkloadState& state) {
  std::optional<Support>& support = supports[state.workload.id()];
  if (!support) {
    support = {std::min(device->capacity(state.workload), state.offload.queue.limit()), device->lanes(state.workload)};
  }
  return *support;
}

// A self-test may compile for a long time, so it does not count against the batches that may be in flight.
bool DeviceState::can_take_more() const {
  const std::size_t self_tests = std::ranges::count(assignments, Assignment::Kind::kSelfTest, &Assignment::kind);
  return assignments.size() < std::min(streams, most_batches + self_tests);
}

// A GPU's streams overlap their batches' fixed costs, but share its arithmetic units. Streams with lanes share nothing,
// and each takes no more than its part of the load, so that no core is left idle.
DeviceEstimate DeviceState::estimate_for(const WorkloadState& state, Seconds now) {
  const double load_limit = state.options.max_gpu_load;
  const Support& support = support_for(state);
  Seconds until_stream_is_free = can_take_more() || assignments.empty() ? 0 : kForever;
  Seconds arithmetic_left = 0;
  for (const Assignment* assignment : assignments) {
    // A batch that is late is expected to be as late again.
    const Seconds left = std::abs(assignment->expected_end - now);
    until_stream_is_free = std::min(until_stream_is_free, left / load_limit);
    if (assignment->state != &state || support.lanes > 0) continue;
    arithmetic_left += std::min(left, support.cost.per_request * static_cast<double>(assignment->size));
  }
  std::size_t capacity = support.capacity;
  if (support.lanes > 0 && streams > 0) {
    const std::size_t load = std::max(
        {state.concurrency.peak(), state.offload.served.host.callers, state.offload.queue.contents().requests});
    capacity = std::min(std::max<std::size_t>(load / streams / support.lanes, 1) * support.lanes, capacity);
  }
  return {.cost = support.cost,
          .capacity = capacity,
          .shares_cores = traits.shares_cores,
          .load_limit = load_limit,
          .wait = std::max({until_stream_is_free, arithmetic_left, rest_until - now})};
}

void DeviceState::open(std::size_t working_streams, double load_limit, Seconds now) {
  phase = Phase::kOpen;
  streams = working_streams;
  most_batches = load_limit < 1 ? 1 : streams;
  used_at = now;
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

}  // namespace convoy::engine
