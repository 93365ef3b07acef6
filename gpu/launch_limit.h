// Splits batches so that no launch runs for long. A GPU that drives a display is reset if a kernel holds it for a few
// seconds, and the screen stands still long before that.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "core/engine/system.h"
#include "core/engine/workload.h"

namespace convoy::gpu {

// A request's cost beside others of its workload, in any unit. More than 0.
using Effort = double (*)(const engine::Workload& workload, const engine::Item& item);

// One serves all the streams of an open device. Twice the requests take at most twice the time, so each measured launch
// shows a size that is safe, whatever the device. The first launch of a workload holds a single request.
class LaunchLimit {
 public:
  using Clock = std::function<engine::Seconds()>;

  LaunchLimit(engine::Seconds aim, std::size_t streams, Clock clock)
      : aim_(aim), streams_(streams), clock_(std::move(clock)) {}

  // Calls `launch`, which must wait for the device, on consecutive pieces of the items. `effort` is null if they all
  // cost about the same.
  void split(const engine::Workload& workload, std::span<engine::Item> items, Effort effort,
             const std::function<void(std::span<engine::Item>)>& launch);

  // For host work that a launch may do without. It is left out of the launch's time, and is skipped once such work has
  // taken longer than the aim in the batch that this thread is splitting, since the whole batch has one deadline.
  static void if_time_allows(const std::function<void()>& work);

 private:
  // Threads that take their branches together all wait for the slowest. So a piece may cost as much as if all its
  // requests were the heaviest, though its time vouches only for their total.
  struct Piece {
    std::size_t count;
    double total;
    double heaviest;
  };

  struct Measured {
    double allowance = 0;  // The most effort in one launch, or 0 before the first.
    // The least time that any launch took for each unit of its heaviest request's effort. Splitting cannot beat it.
    engine::Seconds quickest = engine::kForever;
  };

  Piece next_piece(const engine::Workload& workload, std::span<engine::Item> items, Effort effort);
  void learn(const engine::Workload& workload, Piece piece, engine::Seconds time, std::size_t overlapping);

  const engine::Seconds aim_;
  const std::size_t streams_;
  const Clock clock_;
  std::atomic<std::size_t> started_ = 0;
  std::atomic<std::size_t> ended_ = 0;
  std::mutex mutex_;
  std::vector<Measured> measured_{engine::kMostWorkloads};  // By the workload's id.
};

}  // namespace convoy::gpu
