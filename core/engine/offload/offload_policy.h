// Decides whether a load goes to the devices or the service, or stays on the cores. It compares the devices' estimates
// with the CPU choice's, and publishes its verdict for callers, who take no lock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/engine/offload/device_lifecycle.h"

namespace convoy::engine {

enum class Destination { kCpu, kCpuBesideDevices, kDevices };

// What to do with the next of an array's items.
struct PieceRoute {
  std::size_t for_devices = 0;  // How many to submit. If 0, the CPU takes some.
  bool cpu_helps = true;        // Whether computing is better than waiting for earlier pieces.
  Reason reason = Reason::kBelowCrossover;
};

// Whether the device would finish the load sooner than the cores, by this factor. Calls in its queue have paid for
// their hand-off, but would pay again to join a batch on the CPU.
bool is_sooner(const DeviceEstimate& device, const WorkloadState& state, const Load& load, double margin,
               bool is_handed_off = false);
bool would_pay(const DeviceEstimate& device, const WorkloadState& state, const Load& load);

// The part of the load that the cores can compute in the time that feeding the devices leaves them.
double cpu_share(std::span<const DeviceEstimate> devices, const WorkloadState& state, const Load& load);

class OffloadPolicy {
 public:
  // With a service, that is the one device.
  OffloadPolicy(const WorkloadStates& states, DeviceLifecycle& devices, Service* service)
      : states_(states), devices_(devices), service_(service) {}

  // Callers ask these without the lock.

  // Whether `review` must come before the next call is routed.
  bool is_review_due(const WorkloadState& state, Seconds now) const;

  // Where the call with this number among its thread's goes.
  Destination destination_of_call(const WorkloadState& state, std::uint64_t number) const;
  static bool is_too_short_for_devices(const WorkloadState& state, std::size_t items);

  // All that follows needs the lock. Calls added to `answered` must be woken once it is released.

  // Counts the load as demand, which may make a device wanted.
  void note_demand(WorkloadState& state, const Load& load, Seconds now);

  // Follows `note_demand`, and decides afresh where single calls go.
  void review(WorkloadState& state, const Load& load, Seconds now, CallList& answered);
  void publish(WorkloadState& state, Seconds now, CallList& answered);

  // Must follow any change to the devices.
  void devices_changed(Seconds now, CallList& answered);

  // For an array with `remaining` items, while `unsent` others are being packed for the devices.
  PieceRoute route_piece(const WorkloadState& state, std::size_t remaining, std::size_t unsent, Seconds now);

 private:
  void survey_cores(Seconds now);

  const WorkloadStates& states_;
  DeviceLifecycle& devices_;
  Service* const service_;
  Seconds surveyed_at_ = 0;
};

}  // namespace convoy::engine
