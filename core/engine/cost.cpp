#include "core/engine/cost.h"

#include <algorithm>
#include <cmath>

namespace convoy::engine {

// Falls fast and rises slowly, since a key's first use, a cold cache and a lost core only ever add time.
void RunningCost::learn(Seconds measured) {
  if (measured <= 0) return;  // The clock is too coarse to tell.
  const Seconds known = get();
  const double rate = measured < known || !is_settled() ? 0.5 : 0.125;
  cost_.store(known + rate * (std::min(measured, 2 * known) - known), kRelaxed);
  if (!is_settled()) samples_.fetch_add(1, kRelaxed);
}

void RunningCost::start_again(Seconds guess) {
  cost_.store(guess, kRelaxed);
  samples_.store(0, kRelaxed);
}

VectorCost::VectorCost(std::size_t lanes, Seconds per_request) : lanes_(std::max<std::size_t>(lanes, 1)) {
  start_again(per_request);
}

void VectorCost::learn(std::size_t size, Seconds time) {
  if (size <= lanes_) return first_.learn(time);
  // A long batch also shows that the first step cannot cost more than all of it.
  if (time < first_.get()) first_.learn(time / 2);
  further_.learn(std::max(time - first_.get(), time / 4) / further_steps(size));
}

void VectorCost::start_again(Seconds per_request) {
  const Seconds step = per_request * static_cast<double>(lanes_);
  first_.start_again(1.1 * step);
  further_.start_again(step);
}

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
  const double fixed_part = fixed / predicted;
  fixed *= std::pow(error, kLearningRate * fixed_part);
  per_request *= std::pow(error, kLearningRate * (1 - fixed_part));
}

Seconds DeviceEstimate::work_for(std::size_t requests) const {
  if (requests <= capacity) return cost.time_of(requests);
  return cost.time_of(capacity) * static_cast<double>(requests) / static_cast<double>(capacity);
}

}  // namespace convoy::engine
