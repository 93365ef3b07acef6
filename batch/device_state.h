// The scheduler's record of one device: its health, what it costs, and what its streams are doing.
#pragma once

#include <cstddef>
#include <vector>

#include "batch/backoff.h"
#include "batch/call.h"
#include "batch/cost.h"
#include "batch/device.h"
#include "batch/workload_queue.h"

namespace convoy::batch {

// One stream's current piece of work.
struct Turn {
  enum class Kind { kBatch, kSelfTest, kTiming, kForgetKeys };

  Kind kind = Kind::kBatch;
  WorkloadQueue* lane = nullptr;
  std::vector<Slice> slices;
  std::size_t size = 0;
  Seconds started = 0;
  Seconds expected_end = 0;
};

// What a device offers one workload.
struct WorkloadSupport {
  enum class State { kUnasked, kUntested, kReady };

  State state = State::kUnasked;
  std::size_t capacity = 0;
  BatchCost cost;
  Seconds stale_at = 0;  // An unused device is timed again, so that the router notices when it has recovered.
  bool needs_timing = false;
};

struct DeviceState {
  enum class Phase { kClosed, kOpening, kOpen, kSetAside, kDead };

  explicit DeviceState(Device& served) : device(served), traits(served.traits()) {}

  Device& device;
  const Device::Traits traits;
  Phase phase = Phase::kClosed;
  unsigned generation = 0;  // Goes up at each fault. Streams of an earlier one have been given up on.
  std::size_t streams = 0;
  std::vector<WorkloadSupport> offers;  // By workload id.
  std::vector<Turn*> turns;
  bool has_dead_keys = false;

  Seconds rest_until = 0;  // Keeps to max_gpu_load.
  Seconds retry_at = 0;
  Backoff retry;

  WorkloadSupport& offer_for(const WorkloadQueue& lane);
  bool serves(const WorkloadQueue& lane) {
    return phase == Phase::kOpen && offer_for(lane).state == WorkloadSupport::State::kReady;
  }
  DeviceEstimate prospect_for(const WorkloadQueue& lane, double load_limit, Seconds now);
};

}  // namespace convoy::batch
