#include "core/engine/offload/workload_queue.h"

#include <algorithm>
#include <iterator>

namespace convoy::engine {

constexpr std::size_t kQueueBytes = 64 << 20;

WorkloadQueue::WorkloadQueue(const Workload& workload)
    : limit_(std::max<std::size_t>(kQueueBytes / std::max<std::size_t>(workload.traits().item_bytes, 128), 1)) {}

WorkloadQueue::Contents WorkloadQueue::contents() const {
  const std::lock_guard lock(mutex_);
  return contents_;
}

WorkloadQueue::Admission WorkloadQueue::push(const std::shared_ptr<Call>& call, std::size_t expected, Seconds now,
                                             Seconds patience) {
  const std::size_t count = call->requests.size();
  call->outcomes.assign(count, Reason::kFault);
  call->unanswered.store(count, kRelaxed);

  const TimedMutex::Lock lock = mutex_.lock_within(patience);
  if (!lock) return {Reason::kOverloaded};
  if (closed_for_) return {closed_for_};
  if (contents_.requests + count > limit_) return {Reason::kOverloaded};
  slices_.push_back({call, 0, count, now, call->is_array_piece});
  if (slices_.size() == 1) contents_.oldest_arrival = now;
  contents_.requests += count;
  ++(call->is_array_piece ? contents_.array_pieces : contents_.waiting_callers);
  return {.needs_worker = slices_.size() == 1 || call->is_array_piece || contents_.waiting_callers >= expected ||
                          contents_.requests == full_batch_};
}

void WorkloadQueue::take(std::size_t count, std::vector<Slice>& batch) {
  const std::lock_guard lock(mutex_);
  if (count >= contents_.requests) {
    batch.swap(slices_);
    contents_ = {.waiting_callers = contents_.waiting_callers};
    return;
  }
  batch.reserve(std::min(count, slices_.size()));
  contents_.requests -= count;
  auto next = slices_.begin();
  for (; next->count <= count; ++next) {
    count -= next->count;
    contents_.array_pieces -= next->is_array_piece ? 1 : 0;
  }
  batch.assign(std::make_move_iterator(slices_.begin()), std::make_move_iterator(next));
  Slice& front = *slices_.erase(slices_.begin(), next);
  contents_.oldest_arrival = front.arrival;
  if (count == 0) return;
  batch.emplace_back(front).count = count;
  front.first += count;
  front.count -= count;
}

void WorkloadQueue::release(const std::vector<Slice>& batch) {
  const std::size_t callers = std::ranges::count(batch, false, &Slice::is_array_piece);
  const std::lock_guard lock(mutex_);
  contents_.waiting_callers -= callers;
}

void WorkloadQueue::hand_back(Reason reason, CallList& answered) {
  std::vector<Slice> all;
  take(limit_, all);
  release(all);
  for (Slice& slice : all) slice.answer(reason, {}, answered);
}

void WorkloadQueue::open(std::size_t full_batch) {
  const std::lock_guard lock(mutex_);
  closed_for_.reset();
  full_batch_ = full_batch;
}

void WorkloadQueue::close(Reason reason, CallList& answered) {
  std::unique_lock lock(mutex_);
  closed_for_ = reason;
  lock.unlock();
  hand_back(reason, answered);
}

}  // namespace convoy::engine
