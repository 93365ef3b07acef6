#include "batch/workload_queue.h"

#include <algorithm>

namespace convoy::batch {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr std::size_t kQueueBytes = 64 << 20;

}  // namespace

void settle(Slice& slice, Outcome outcome, Settled& settled) {
  Call& call = *slice.call;
  std::fill_n(call.outcomes.data() + slice.first, slice.count, outcome);
  call.unsettled -= slice.count;
  if (call.unsettled == 0) settled.push_back(std::move(slice.call));
}

WorkloadQueue::WorkloadQueue(const Workload& served)
    : workload(served),
      cpu_cost(served.traits().cpu_seconds),
      limit_(std::max<std::size_t>(kQueueBytes / std::max<std::size_t>(served.traits().item_bytes, 128), 1)) {}

// Falls fast and rises slowly, since a key's first use and a cold cache only ever add time.
void WorkloadQueue::learn_cpu_cost(Seconds measured) {
  const Seconds known = cpu_cost.load(kRelaxed);
  if (!is_cpu_cost_measured_.exchange(true, kRelaxed) || measured < known) {
    cpu_cost.store((known + measured) / 2, kRelaxed);
  } else {
    cpu_cost.store(known + (std::min(measured, 2 * known) - known) / 8, kRelaxed);
  }
}

WorkloadQueue::Look WorkloadQueue::should_look(bool is_job, Seconds now) {
  if (now < scout_due_.load(kRelaxed)) return Look::kAsFollower;
  Seconds due = next_look_.load(kRelaxed);
  if (now < due) return Look::kNo;

  // A thread that yields may lose its turn to another process, so it risks that only when the cores look busy.
  const Seconds cost = cpu_cost.load(kRelaxed);
  if (!is_job && (crowd.threads() < 2 || cost * crowd.calls_in_last_window() < ConcurrencyEstimate::kWindow / 4))
    return Look::kNo;

  // Jobs keep their order, so they may step aside for under 1% of their time. Threads do not, so only one call in 200
  // does: too few to move the 99th percentile.
  const Seconds per_caller = 200 * (is_job ? 2 * kJobHandOff : cost);
  const Seconds interval = std::clamp(per_caller * static_cast<double>(crowd.peak()), 0.002, 0.5);
  if (!next_look_.compare_exchange_strong(due, now + interval, kRelaxed)) return Look::kNo;
  scout_due_.store(now + ConcurrencyEstimate::kWindow, kRelaxed);  // A scout's job may never be resumed.
  return Look::kAsScout;
}

std::size_t WorkloadQueue::callers_on_their_way() const {
  const std::size_t inside = crowd.inside();
  return inside - std::min(inside, parked_ + helpers.load(kRelaxed));
}

void WorkloadQueue::push(std::shared_ptr<Call> call, Seconds now) {
  const std::size_t count = call->requests.size();
  const bool is_array_piece = call->is_array_piece;
  call->outcomes.assign(count, Reason::kFault);
  call->unsettled = count;
  call->arrival = now;
  queue_.push_back({std::move(call), 0, count});
  queued_ += count;
  ++(is_array_piece ? queued_pieces_ : parked_);
}

void WorkloadQueue::take(std::size_t count, std::vector<Slice>& into) {
  while (count > 0) {
    Slice& front = queue_.front();
    const std::size_t taken = std::min(count, front.count);
    if (taken < front.count) {
      into.push_back({front.call, front.first, taken});
      front.first += taken;
      front.count -= taken;
    } else {
      queued_pieces_ -= front.call->is_array_piece ? 1 : 0;
      into.push_back(std::move(front));
      queue_.pop_front();
    }
    queued_ -= taken;
    count -= taken;
  }
}

void WorkloadQueue::hand_back(Reason reason, Settled& settled) {
  for (Slice& slice : queue_) {
    release(slice);
    settle(slice, reason, settled);
  }
  queue_.clear();
  queued_ = queued_pieces_ = 0;
}

}  // namespace convoy::batch
