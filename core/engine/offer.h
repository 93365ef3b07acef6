// What a service and its clients tell one another about load, and what follows from it for a caller that blocks.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "core/engine/cost.h"
#include "core/engine/outcome.h"

namespace convoy::engine {

// What a call through the service costs the cores: its caller's, and the service's. The first is that of a process
// among many, which finds its caches cold.
inline constexpr Seconds kClientHandOff = 12e-6;
inline constexpr Seconds kServiceHandOff = 6e-6;

// One process's recent calls of one workload, on whichever route they took.
struct Demand {
  std::size_t callers = 0;  // The most that were in flight at once.
  double calls_per_second = 0;
  double saved_cores = 0;  // Those that it would have needed for the calls that it sent to the service.
};

// The demand of all the clients for one workload. Cores are counted as if the clients computed every call themselves.
struct HostLoad {
  // Whether it is the cores that hold the clients back. A caller who waits then costs the host nothing, as long as
  // others are ready to run.
  bool is_busy() const;

  // How long a batch of this size may take to gather on a busy host.
  Seconds time_to_gather(std::size_t size) const;

  std::size_t callers = 0;
  double calls_per_second = 0;
  double used_cores = 0;   // For all that the workload's callers do, and not for these calls alone.
  double utilisation = 0;  // The share of the host's cores that all the clients use. Above 1, the service is a gain.
};

// What the service can do for one workload.
struct Offer {
  // How long a call takes there, under the host's load.
  Seconds latency() const { return device.wait + device.work_for(1); }

  // Whether the host would answer more calls by this factor, if callers who need `own_cost` for each waited instead.
  bool raises_throughput(Seconds own_cost, double factor) const;

  std::optional<Reason> refusal = Reason::kStarting;  // With one, the rest is not filled in.
  std::string device_name;
  DeviceEstimate device{};
  Seconds core_time = 0;  // What the device takes from the host's cores for each request.
  HostLoad host;
};

}  // namespace convoy::engine
