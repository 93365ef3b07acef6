// One workload's calls that wait for a device.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "core/engine/call.h"
#include "core/engine/timed_mutex.h"
#include "core/engine/workload.h"

namespace convoy::engine {

// Has a lock of its own, which is only ever held briefly, so that a caller never waits for the pool's.
class WorkloadQueue {
 public:
  struct Contents {
    std::size_t requests = 0;
    std::size_t array_pieces = 0;
    std::size_t waiting_callers = 0;  // Single calls, whether queued or on a device.
    Seconds oldest_arrival = kForever;
  };

  struct Admission {
    std::optional<Reason> refusal;
    bool needs_worker = false;  // Whether an idle stream has something new to consider.
  };

  explicit WorkloadQueue(const Workload& workload);

  // The most requests that it holds.
  std::size_t limit() const { return limit_; }
  Contents contents() const;

  // `expected` is how many single calls can be waiting at most.
  Admission push(const std::shared_ptr<Call>& call, std::size_t expected, Seconds now, Seconds patience);

  // Whether a caller has been stopped within `push`. All the other functions would wait for it.
  bool is_held_up(Seconds patience) const { return !mutex_.lock_within(patience); }

  // Moves the oldest requests into an empty batch. Their callers count as waiting until `release`.
  void take(std::size_t count, std::vector<Slice>& batch);
  void release(const std::vector<Slice>& batch);

  // Lets every queued call answer itself.
  void hand_back(Reason reason, CallList& answered);

  // It starts closed. `full_batch` is the fewest requests that fill some device.
  void open(std::size_t full_batch);
  void close(Reason reason, CallList& answered);

 private:
  const std::size_t limit_;
  mutable TimedMutex mutex_;
  std::vector<Slice> slices_;
  Contents contents_;
  std::optional<Reason> closed_for_ = Reason::kBelowCrossover;
  std::size_t full_batch_ = 1;
};

}  // namespace convoy::engine
