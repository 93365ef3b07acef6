#include "core/engine/cost.h"

#include <algorithm>

namespace convoy::engine {

BatchCost BatchCost::through(Seconds time_of_one, std::size_t size, Seconds time) {
  // Learning multiplies, so neither term may start at 0.
  const Seconds slope = size > 1 ? (time - time_of_one) / static_cast<double>(size - 1) : 0;
  const Seconds per_request = std::max(slope, 0.01 * time / static_cast<double>(size) + 1e-12);
  return {std::max(time_of_one - per_request, 0.01 * time_of_one + 1e-12), per_request};
}

// Each term takes the blame for an error by its part in the prediction. Unlike a regression, this stays sound when
// every batch has the same size. The clamp keeps one descheduled batch from moving the model far.
void BatchCost::learn(std::size_t size, Seconds time) {
  constexpr double kLearningRate = 0.25;
  if (time <= 0) return;
  const Seconds predicted = time_of(size);
  const double error = std::clamp(time / predicted, 0.25, 4.0);
  const double step = kLearningRate * (error - 1) / (error + 1);
  const auto factor_for = [&](double part) { return (1 + step * part) / (1 - step * part); };
  const double fixed_part = fixed / predicted;
  fixed *= factor_for(fixed_part);
  per_request *= factor_for(1 - fixed_part);
}

Seconds DeviceEstimate::work_for(std::size_t requests) const {
  if (requests <= capacity) return cost.time_of(requests);
  return cost.time_of(capacity) * static_cast<double>(requests) / static_cast<double>(capacity);
}

}  // namespace convoy::engine
