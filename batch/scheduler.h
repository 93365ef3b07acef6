// Every routing decision: which calls are queued, when a batch leaves, and which device takes it. It has no thread,
// lock or clock of its own. The engine calls it under one lock, and tests call it from a simulation.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "batch/device_state.h"
#include "batch/options.h"
#include "batch/workload_queue.h"

namespace convoy::batch {

class Scheduler {
 public:
  explicit Scheduler(const Options& options) : options_(options) {}

  // Lanes and stations stay where they are for the scheduler's life.
  WorkloadQueue& add_lane(const Workload& workload) { return lanes_.emplace_back(workload); }
  std::deque<DeviceState>& stations() { return stations_; }

  // Devices (scheduler_devices.cpp).

  // Says whether devices are still being looked for, and what to blame for a workload that none can run.
  void set_search(bool is_searching, Reason without_device, Seconds now, Settled& settled);

  // Notes that a lane is in demand: asks devices to open, to test themselves and to be timed, as needed, and brings its
  // crossover up to date. A station that this moves to kOpening must be opened.
  void review(WorkloadQueue& lane, Seconds now, Settled& settled);
  void review_lanes_in_demand(Seconds now, Settled& settled);

  void opened(DeviceState& station, std::size_t streams);

  // Sets a device aside, and hands back what it was doing. Returns how many batches that was.
  std::size_t failed(DeviceState& station, bool is_fatal, Seconds now, Settled& settled);

  // Hands back all that is queued, and refuses all that follows.
  void stop(Seconds now, Settled& settled);

  // Callers (scheduler_callers.cpp).

  struct Admission {
    std::optional<Reason> refusal;  // After kSharedLoad, the caller is among the lane's helpers and must leave them.
    bool needs_worker = false;      // Whether an idle stream has something new to consider.
  };
  Admission submit(WorkloadQueue& lane, const std::shared_ptr<Call>& call, Seconds now);

  // What to do with the next of an array's `remaining` items.
  struct Plan {
    std::size_t piece = 0;  // How many to submit. If 0, the CPU takes some.
    bool cpu_helps = true;  // Whether computing is better than waiting for earlier pieces.
    Reason reason = Reason::kBelowCrossover;
  };
  Plan plan(WorkloadQueue& lane, std::size_t remaining, Seconds now);

  // Streams (scheduler_streams.cpp).

  // Gives an idle stream its next turn, which must stay where it is until finished. If there is none, returns when to
  // ask again.
  std::optional<Seconds> next(DeviceState& station, Turn& turn, Seconds now, Settled& settled);

  // Ends a kBatch turn, whose items took `time`.
  void finished_batch(DeviceState& station, Turn& turn, std::span<const Item> items, Seconds time, Seconds now,
                      Settled& settled);
  // Ends a kSelfTest or kTiming turn.
  void finished_timing(DeviceState& station, Turn& turn, const BatchCost& cost, Seconds now, Settled& settled);
  // Ends any other.
  void finished(DeviceState& station, Turn& turn, Seconds now);

  // Whether another stream should look for work.
  bool has_work_waiting() const;

 private:
  struct Verdict {
    std::size_t take = 0;
    std::optional<Reason> hand_back;
    Seconds ask_again = kForever;
  };

  bool is_measuring() const { return !options_.crossover; }
  double load_limit(const DeviceState& station) const {
    return station.traits.computes_on_worker ? 1 : options_.max_gpu_load;
  }
  CpuEstimate cpu_prospect(const WorkloadQueue& lane) const;
  // Those of the stations that serve the lane, in order. Valid until the next call.
  std::span<const DeviceEstimate> prospects(const WorkloadQueue& lane, Seconds now);

  void ask(DeviceState& station, WorkloadQueue& lane, Seconds now);
  Reason why_unserved(const WorkloadQueue& lane);
  void publish(WorkloadQueue& lane, Seconds now, Settled& settled);

  std::optional<Reason> prefers_cpu(WorkloadQueue& lane, std::span<const DeviceEstimate> devices, Seconds now);
  Seconds next_completion(const WorkloadQueue& lane) const;
  bool has_everyone_come(const WorkloadQueue& lane, Seconds now) const;

  bool start_chore(DeviceState& station, Turn& turn, Seconds now);
  Verdict judge(DeviceState& station, const WorkloadQueue& lane, Seconds now);
  std::size_t smallest_batch(const WorkloadQueue& lane, const DeviceEstimate& device) const;

  const Options& options_;
  std::deque<WorkloadQueue> lanes_;
  std::deque<DeviceState> stations_;
  std::vector<DeviceEstimate> prospects_;
  bool is_searching_ = false;
  bool is_stopped_ = false;
  Reason without_device_ = Reason::kNoDevice;
};

}  // namespace convoy::batch
