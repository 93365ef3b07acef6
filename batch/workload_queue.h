// One workload's queue, and what is known of its callers.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "batch/call.h"
#include "batch/concurrency.h"
#include "batch/cost.h"
#include "batch/workload.h"

namespace convoy::batch {

// Gives every item of a slice one outcome.
void settle(Slice& slice, Outcome outcome, Settled& settled);

class WorkloadQueue {
 public:
  explicit WorkloadQueue(const Workload& served);

  const Workload& workload;

  // Callers use these without the lock, so that the CPU's path takes none.
  ConcurrencyEstimate crowd;
  std::atomic<Seconds> cpu_cost;
  std::atomic<std::size_t> crossover{kNever};
  std::atomic<Reason> refusal{Reason::kBelowCrossover};  // Why a crowd below `crossover` stays on the CPU.
  std::atomic<Seconds> next_review{0};
  std::atomic<std::size_t> helpers{0};  // Callers computing on the CPU while they would only wait for a device.

  void learn_cpu_cost(Seconds measured);

  // Callers that compute at once hide those behind them: a thread's next job starts only when this one pauses. So now
  // and then a scout steps aside, and so does everyone who arrives until it is back, which brings them all into view.
  enum class Look { kNo, kAsScout, kAsFollower };
  Look should_look(bool is_job, Seconds now);
  void scout_returned() { scout_due_.store(0, std::memory_order_relaxed); }

  // The rest needs the engine's lock.
  std::size_t limit() const { return limit_; }
  std::size_t queued() const { return queued_; }
  bool has_array_piece() const { return queued_pieces_ > 0; }
  Seconds oldest_arrival() const { return queue_.front().call->arrival; }

  // Callers that are neither parked nor helping: they have been woken, or are about to submit.
  std::size_t callers_on_their_way() const;

  void push(std::shared_ptr<Call> call, Seconds now);
  void take(std::size_t count, std::vector<Slice>& into);
  void release(const Slice& slice) { parked_ -= slice.call->is_array_piece ? 0 : 1; }
  void hand_back(Reason reason, Settled& settled);

 private:
  std::atomic<bool> is_cpu_cost_measured_{false};
  std::atomic<Seconds> next_look_{0};
  std::atomic<Seconds> scout_due_{0};

  const std::size_t limit_;
  std::deque<Slice> queue_;
  std::size_t queued_ = 0;
  std::size_t queued_pieces_ = 0;
  std::size_t parked_ = 0;
};

}  // namespace convoy::batch
