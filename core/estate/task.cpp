#include "core/estate/task.h"

#include <algorithm>
#include <array>

#include "core/operations.h"

namespace convoy::estate {

EstateTask::EstateTask(Job job, const Message* messages, convoy_status* results, const std::uint32_t* order)
    : job_(job), messages_(messages), results_(results), order_(order) {
  const std::size_t bucket = EstateWorkload::bucket_of(messages_[place(0)]);
  if (bucket < kEstateBuckets.size()) workload_ = &EstateWorkload::of(job, bucket);
}

bool EstateTask::encode(std::size_t index, engine::RequestBuffer& requests) {
  workload_->encode(messages_[place(index)], requests);
  return true;
}

void EstateTask::decode(std::size_t index, const engine::Item& item) {
  report(index, workload_->decode(messages_[place(index)], item));
}

void EstateTask::compute(std::size_t index) {
  std::uint8_t verdict = 0;
  crypt(job_, {&messages_[place(index)], 1}, &verdict);
  report(index, verdict);
}

void EstateTask::compute_range(std::size_t first, std::size_t end) {
  constexpr std::size_t kGroupSize = 4 * kWideLanes;
  std::array<Message, kGroupSize> group;
  std::array<std::uint8_t, kGroupSize> verdicts;
  while (first < end) {
    std::size_t count = 0;
    for (; count < std::min(group.size(), end - first); ++count) {
      group[count] = messages_[place(first + count)];
      if (!have_same_lengths(group[count], group[0])) break;
    }
    crypt(job_, {group.data(), count}, verdicts.data());
    for (std::size_t i = 0; i < count; ++i) report(first++, verdicts[i]);
  }
}

void EstateTask::run_oversized(engine::Engine& engine, std::size_t count) {
  compute_range(0, count);
  engine.count_unsupported(kEstate, count);
}

void EstateTask::report(std::size_t index, bool is_genuine) const {
  results_[place(index)] = is_genuine ? CONVOY_OK : CONVOY_DECRYPTION_FAILED;
}

}  // namespace convoy::estate
