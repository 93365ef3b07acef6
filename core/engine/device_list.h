// The devices that have been found, and the searches for them. It records what the router wants of each and what has
// become of it, and decides nothing.
#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <vector>

#include "core/engine/backends.h"
#include "core/engine/device_state.h"

namespace convoy::engine {

// The search for one family's devices.
struct Search {
  enum class Phase { kNotStarted, kWanted, kRunning, kFailed, kFinished };

  Finder finder;
  Phase phase = Phase::kNotStarted;
  std::optional<Reason> failure;  // Of the last try.
  Seconds retry_at = 0;
  Backoff retry;
};

// Searches and devices stay where they are for its life.
class DeviceList {
 public:
  static constexpr std::size_t kMostDevices = 64;

  explicit DeviceList(const Backends& backends);

  std::vector<Search>& searches() { return searches_; }
  std::size_t size() const { return devices_.size(); }
  auto begin() { return devices_.begin(); }
  auto end() { return devices_.end(); }

  // These move what is not yet under way, and is not pausing after a failure, to the phase kWanted.
  void want_searches(Seconds now);
  static void want(DeviceState& device, const WorkloadState& state, Seconds now);

  void add(Search& search, std::list<DeviceState>& found);
  static void fail(Search& search, Reason reason, bool is_fatal, Seconds now);

  // Sets a device aside, and hands back what it was doing.
  static void fail(DeviceState& device, bool is_fatal, Seconds now, CallList& answered);

  // What to blame for a workload that no device is ready for.
  Reason why_unserved(const WorkloadState& state);

 private:
  std::vector<Search> searches_;
  std::list<DeviceState> devices_;
  const Reason without_device_;
};

}  // namespace convoy::engine
