#include "batch/device_state.h"

#include <algorithm>
#include <cmath>

namespace convoy::batch {

WorkloadSupport& DeviceState::offer_for(const WorkloadQueue& lane) {
  if (lane.workload.id() >= offers.size()) offers.resize(lane.workload.id() + 1);
  return offers[lane.workload.id()];
}

DeviceEstimate DeviceState::prospect_for(const WorkloadQueue& lane, double load_limit, Seconds now) {
  const WorkloadSupport& offer = offer_for(lane);
  Seconds until_free = kForever;
  Seconds backlog = 0;
  for (const Turn* turn : turns) {
    // A batch that is late is expected to be as late again.
    const Seconds left = std::abs(turn->expected_end - now);
    until_free = std::min(until_free, left / load_limit);
    if (turn->lane == &lane) backlog += std::min(left, offer.cost.per_request * static_cast<double>(turn->size));
  }
  if (turns.size() < streams) until_free = 0;

  // Streams on the cores run side by side. Those of a GPU overlap their fixed costs, but share its arithmetic units.
  const bool side_by_side = traits.computes_on_worker;
  return {.cost = offer.cost,
          .capacity = offer.capacity,
          .parallel = side_by_side ? streams : 1,
          .shares_cores = traits.shares_cores,
          .load_limit = load_limit,
          .wait = std::max({until_free, side_by_side ? 0 : backlog, rest_until - now})};
}

}  // namespace convoy::batch
