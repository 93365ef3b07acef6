#include "core/engine/self_test.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace convoy::engine {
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

Seconds run_timed(Stream& stream, const Workload& workload, std::span<Item> items, Timing timing) {
  const Stopwatch stopwatch(timing);
  stream.run(workload, items);
  return stopwatch.read();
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

void self_test(Stream& stream, const Workload& workload, std::size_t capacity) {
  stream.prepare(workload);
  const auto run = [&](std::span<Item> items) { stream.run(workload, items); };
  check_known_answers(workload, run, capacity);
}

BatchCost measure_roughly(Stream& stream, const Workload& workload, std::size_t capacity) {
  BatchCost cost;
  const auto run = [&](std::span<Item> items) {
    const Seconds time = run_timed(stream, workload, items, Timing::kWallClock);
    // Pessimistic, since deadlines are set from it: as if nothing ran side by side.
    cost = {time / 2, time / static_cast<double>(2 * items.size())};
  };
  check_known_answers(workload, run, capacity);
  return cost;
}

BatchCost measure(Stream& stream, const Workload& workload, std::size_t capacity, std::size_t lanes) {
  const std::size_t step = std::max<std::size_t>(lanes, 1);
  const std::size_t most_steps = capacity / step;
  const auto time_of = [&](std::size_t steps) {
    Seconds time = 0;
    check(workload, std::vector<std::size_t>(steps * step, 0),
          [&](std::span<Item> items) { time = run_timed(stream, workload, items, timing_for(lanes)); });
    return time;
  };
  const Seconds time_of_one = std::min(time_of(1), time_of(1));
  std::size_t steps = 1;
  Seconds time = time_of_one;
  // Grows until the cost per request shows above the fixed cost.
  while (steps < std::min(most_steps, kLargestTimedBatch) && time < 2 * time_of_one) {
    steps = std::min(8 * steps, most_steps);
    time = time_of(steps);
  }
  if (steps > 1) time = std::min(time, time_of(steps));
  const BatchCost by_steps = BatchCost::through(time_of_one, steps, time);
  return {by_steps.fixed, by_steps.per_request / static_cast<double>(step)};
}

}  // namespace convoy::engine
