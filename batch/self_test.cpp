#include "batch/self_test.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace convoy::batch {
namespace {

constexpr std::size_t kLargestTimedBatch = 4096;

void check(const Workload& workload, std::span<const std::size_t> numbers,
           const std::function<void(std::span<Item>)>& run) {
  RequestBuffer requests;
  for (const std::size_t number : numbers) workload.add_known_request(number, requests);
  std::vector<Item> items(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) items[i] = requests[i];
  run(items);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (!workload.is_known_answer(numbers[i], items[i])) {
      throw std::runtime_error("wrong answer in the self-test of " + workload.traits().name);
    }
  }
}

Seconds run_timed(Stream& stream, const Workload& workload, std::span<Item> items) {
  const Seconds start = now();
  stream.run(workload, items);
  return now() - start;
}

}  // namespace

void check_known_answers(const Workload& workload, const std::function<void(std::span<Item>)>& run,
                         std::size_t capacity) {
  std::vector<std::size_t> numbers(workload.known_answer_count());
  std::iota(numbers.begin(), numbers.end(), 0);
  for (std::span rest(numbers); !rest.empty();) {
    const auto some = rest.first(std::min(capacity, rest.size()));
    check(workload, some, run);
    rest = rest.subspan(some.size());
  }
}

BatchCost self_test(Stream& stream, const Workload& workload, std::size_t capacity) {
  stream.prepare(workload);
  BatchCost cost;
  const auto run = [&](std::span<Item> items) {
    const Seconds time = run_timed(stream, workload, items);
    // Pessimistic, since deadlines are set from it: as if nothing ran side by side.
    cost = {time / 2, time / static_cast<double>(2 * items.size())};
  };
  check_known_answers(workload, run, capacity);
  return cost;
}

BatchCost measure(Stream& stream, const Workload& workload, std::size_t capacity) {
  const auto time_of = [&](std::size_t size) {
    Seconds time = 0;
    check(workload, std::vector<std::size_t>(size, 0),
          [&](std::span<Item> items) { time = run_timed(stream, workload, items); });
    return time;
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
