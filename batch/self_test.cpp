#include "batch/self_test.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace convoy::batch {
namespace {

constexpr std::size_t kLargestTimedBatch = 4096;

Seconds run_known(const Device::Traits& device, Stream& stream, const Workload& workload,
                  const std::vector<std::size_t>& numbers) {
  RequestBuffer requests;
  for (const std::size_t number : numbers) workload.add_known_request(number, requests);
  std::vector<Item> items;
  items.reserve(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) items.push_back(requests[i]);

  const Seconds time = run_timed(device, stream, workload, items);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (!workload.is_known_answer(numbers[i], items[i])) {
      throw std::runtime_error("wrong answer in the self-test of " + workload.traits().name);
    }
  }
  return time;
}

}  // namespace

Seconds run_timed(const Device::Traits& device, Stream& stream, const Workload& workload, std::span<Item> items) {
  const auto clock = device.computes_on_worker ? thread_cpu_time : now;
  const Seconds start = clock();
  stream.run(workload, items);
  return clock() - start;
}

BatchCost self_test(const Device::Traits& device, Stream& stream, const Workload& workload, std::size_t capacity) {
  stream.prepare(workload);
  BatchCost cost;
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; number < workload.known_answer_count(); ++number) {
    numbers.push_back(number);
    if (numbers.size() < capacity && number + 1 < workload.known_answer_count()) continue;
    const Seconds time = run_known(device, stream, workload, numbers);
    // Pessimistic, since deadlines are set from it: as if nothing ran side by side.
    cost = {time / 2, time / static_cast<double>(2 * numbers.size())};
    numbers.clear();
  }
  return cost;
}

BatchCost measure(const Device::Traits& device, Stream& stream, const Workload& workload, std::size_t capacity) {
  const auto time_of = [&](std::size_t size) {
    return run_known(device, stream, workload, std::vector<std::size_t>(size, 0));
  };
  const Seconds time_of_one = std::min(time_of(1), time_of(1));
  std::size_t size = 1;
  Seconds time = time_of_one;
  // Grows until the cost per request shows above the fixed cost.
  while (size < std::min(capacity, kLargestTimedBatch) && time < 2 * time_of_one) {
    size = std::min(8 * size, capacity);
    time = time_of(size);
  }
  if (size > 1) time = std::min(time, time_of(size));
  return BatchCost::through(time_of_one, size, time);
}

}  // namespace convoy::batch
