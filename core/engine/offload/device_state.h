// The record of one device: where it is in its life, what it costs, and what its streams are doing.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "core/engine/backoff.h"
#include "core/engine/call.h"
#include "core/engine/cost.h"
#include "core/engine/device.h"
#include "core/engine/monitor.h"
#include "core/engine/workload_state.h"

namespace convoy::engine {

// One stream's current piece of work.
struct Assignment {
  enum class Kind { kBatch, kSelfTest, kTiming, kForgetKeys };

  Kind kind = Kind::kBatch;
  WorkloadState* state = nullptr;
  std::vector<Slice> slices;
  std::size_t size = 0;
  Seconds started = 0;
  Seconds expected_end = 0;
};

struct DeviceState {
  enum class Phase { kClosed, kWanted, kOpening, kOpen, kSetAside, kLost };

  // What the device can do for one workload.
  struct Support {
    enum class Stage { kUnwanted, kWanted, kReady };

    // With the lanes that a batch of this size leaves empty, since they cost the same.
    std::size_t padded(std::size_t size) const { return lanes > 1 ? (size + lanes - 1) / lanes * lanes : size; }

    std::size_t capacity = 0;  // 0 if it cannot run the workload.
    std::size_t lanes = 0;
    Stage stage = Stage::kUnwanted;
    BatchCost cost;
    Seconds costed_at = -kForever;
    Seconds stale_at = 0;  // An unused device is timed again, so that the policy notices when it has recovered.
    bool needs_timing = false;
  };

  static constexpr std::size_t kMostStreams = 32;

  // Allocates all that it will ever need, so that recording a failure cannot fail.
  explicit DeviceState(std::unique_ptr<Device> found);

  Support& support_for(const WorkloadState& state);
  bool serves(const WorkloadState& state) {
    return phase == Phase::kOpen && support_for(state).stage == Support::Stage::kReady;
  }
  Monitor::DeviceName name() const { return {traits.name, ordinal}; }
  bool can_take_more() const;
  bool was_never_closed() const { return generation == 0; }
  DeviceEstimate estimate_for(const WorkloadState& state, Seconds now);

  void open(std::size_t working_streams, double load_limit, Seconds now);

  // Makes its streams end. It must test itself again before its next batch.
  void close(Phase next);

  const std::unique_ptr<Device> device;
  const Device::Traits traits;
  std::size_t index = 0;
  std::size_t ordinal = 0;  // Among the devices of its name.

  Phase phase = Phase::kClosed;
  unsigned generation = 0;  // Goes up whenever it is closed. Streams of an earlier one get no more work.
  bool is_suspect = false;  // It has failed, and passed no self-test since.
  bool has_dead_keys = false;
  std::size_t streams = 0;
  std::size_t most_batches = 0;                  // In flight at once.
  std::vector<std::optional<Support>> supports;  // By workload id.
  std::vector<Assignment*> assignments;

  Seconds used_at = 0;
  Seconds rest_until = 0;  // Keeps to max_gpu_load.
  Seconds retry_at = 0;
  Backoff retry;
};

}  // namespace convoy::engine
