#include "core/engine/running_cost.h"

#include <algorithm>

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

}  // namespace convoy::engine
