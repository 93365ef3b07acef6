#include "batch/cost.h"

#include <algorithm>
#include <cmath>

namespace convoy::batch {
namespace {

constexpr double kLearningRate = 0.25;

// A device must win by this much, so that an error in the model does not make Convoy slower than no Convoy.
constexpr double kMargin = 1.15;

std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

bool is_sooner(const DeviceEstimate& device, const CpuEstimate& cpu, std::size_t callers) {
  if (std::min(callers, device.capacity) < device.smallest_useful_batch(cpu.per_request)) return false;
  const CpuEstimate host_share{cpu.hand_off + device.cost.declined * cpu.per_request, cpu.cores, 0};
  const Seconds offloaded = device.work_for(callers) / device.load_limit + host_share.time_for(callers);
  return offloaded * kMargin < cpu.time_for(callers);
}

}  // namespace

BatchCost BatchCost::through(Seconds time_of_one, std::size_t size, Seconds time) {
  // Learning multiplies, so neither term may start at 0.
  const Seconds slope = size > 1 ? (time - time_of_one) / static_cast<double>(size - 1) : 0;
  const Seconds per_request = std::max(slope, 0.01 * time / static_cast<double>(size) + 1e-12);
  return {std::max(time_of_one - per_request, 0.01 * time_of_one + 1e-12), per_request};
}

// Each term takes the blame for an error by its part in the prediction. Unlike a regression, this stays sound when
// every batch has the same size. The clamp keeps one descheduled batch from moving the model far.
void BatchCost::learn(std::size_t size, Seconds time, std::size_t declined_count) {
  const Seconds predicted = time_of(size);
  const double error = std::clamp(time / predicted, 0.25, 4.0);
  const double fixed_part = fixed / predicted;
  fixed *= std::pow(error, kLearningRate * fixed_part);
  per_request *= std::pow(error, kLearningRate * (1 - fixed_part));
  declined += kLearningRate * (static_cast<double>(declined_count) / static_cast<double>(size) - declined);
}

Seconds CpuEstimate::time_for(std::size_t requests) const {
  return per_request * std::max(1.0, static_cast<double>(requests) / static_cast<double>(cores));
}

Seconds DeviceEstimate::work_for(std::size_t requests) const {
  if (requests <= capacity) return cost.time_of(requests);
  const double rounds = static_cast<double>(divide_up(requests, capacity)) / static_cast<double>(parallel);
  return std::max(1.0, rounds) * cost.time_of(capacity);
}

std::size_t DeviceEstimate::smallest_useful_batch(Seconds cpu_per_request) const {
  if (!shares_cores) return 1;
  const Seconds saving = cpu_per_request * (1 - cost.declined) - cost.per_request;
  if (saving * static_cast<double>(capacity) <= cost.fixed) return kNever;
  return static_cast<std::size_t>(cost.fixed / saving) + 1;
}

std::size_t find_crossover(std::span<const DeviceEstimate> devices, const CpuEstimate& cpu, std::size_t most) {
  for (std::size_t callers = 2; callers <= most; callers += 1 + callers / 8) {
    for (const DeviceEstimate& device : devices) {
      if (is_sooner(device, cpu, callers)) return callers;
    }
  }
  return kNever;
}

std::size_t fair_share(const DeviceEstimate& device, std::span<const DeviceEstimate> devices, std::size_t queued) {
  Seconds soonest_other = kForever;
  for (const DeviceEstimate& other : devices) {
    if (&other != &device) soonest_other = std::min(soonest_other, other.time_for(queued));
  }
  std::size_t share = std::min(queued, device.capacity);
  while (share > 0 && device.time_for(share) > soonest_other) share /= 2;
  return share;
}

}  // namespace convoy::batch
