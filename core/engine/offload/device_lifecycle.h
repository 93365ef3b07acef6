// Decides when a driver is opened, tested, set aside and closed. It moves the search and each device from phase to
// phase, and the pool's threads carry out what is wanted. All of it needs the pool's lock.
#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <span>
#include <vector>

#include "core/engine/backends.h"
#include "core/engine/offload/device_state.h"

namespace convoy::engine {

// The search for devices.
struct Search {
  enum class Phase { kNotStarted, kWanted, kRunning, kFailed, kFinished };

  // Sets its next try, unless the failure is fatal.
  void fail(Reason reason, bool is_fatal, Seconds now);

  Finder finder;
  Phase phase = finder ? Phase::kNotStarted : Phase::kFinished;
  std::optional<Reason> failure;  // Of the last try.
  Seconds retry_at = 0;
  Backoff retry;
};

// Devices stay where they are for its life.
class DeviceLifecycle {
 public:
  static constexpr std::size_t kMostDevices = 64;

  DeviceLifecycle(const WorkloadStates& states, const Backends& backends);

  Search& search() { return search_; }
  std::size_t size() const { return devices_.size(); }
  auto begin() { return devices_.begin(); }
  auto end() { return devices_.end(); }
  bool is_known_to_be_empty() const { return devices_.empty() && search_.phase == Search::Phase::kFinished; }

  // Counts the load as demand. If that lasts, and the CPU serves it worse, it wants the search and the devices.
  void note_demand(WorkloadState& state, const Load& load, Seconds now);
  void want_new_devices(const WorkloadState& state, Seconds now);

  void add(std::list<DeviceState>& found);

  // Sets a device aside, and hands back what it was doing.
  static void fail(DeviceState& device, bool is_fatal, Seconds now, CallList& answered);
  void close_idle(DeviceState& device);

  // No device is wanted or used from now on.
  void stop();
  bool is_stopped() const { return is_stopped_; }

  // Those of the devices that serve the workload, in order. Valid until the next call.
  std::span<const DeviceEstimate> estimates(const WorkloadState& state, Seconds now);

  // What to blame for a workload that no device is ready for.
  Reason why_unserved(const WorkloadState& state);

 private:
  bool is_demand_lasting(WorkloadState& state, const Load& load, Seconds now);

  const WorkloadStates& states_;
  Search search_;
  std::list<DeviceState> devices_;
  const Reason without_device_;
  std::vector<DeviceEstimate> estimates_;
  Seconds demand_ = 0;  // The CPU time that a device could lately have saved, fading with age.
  Seconds demand_at_ = 0;
  bool is_stopped_ = false;
};

}  // namespace convoy::engine
