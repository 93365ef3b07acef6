// Decides which stream takes which batch, and when that leaves. All but `expected_callers` needs the pool's lock, and
// calls added to `answered` must be woken once that is released.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "core/engine/offload/offload_policy.h"

namespace convoy::engine {

class DeviceScheduler {
 public:
  DeviceScheduler(const Options& options, const WorkloadStates& states, DeviceLifecycle& devices, OffloadPolicy& policy)
      : options_(options), states_(states), devices_(devices), policy_(policy) {}

  // How many single calls can be waiting for a device at most.
  static std::size_t expected_callers(const WorkloadState& state, Seconds now);

  // Gives an idle stream its next assignment, which must stay where it is until finished. If there has long been none,
  // it has the device closed.
  struct Assigned {
    bool has_work = false;
    Seconds ask_again = kForever;
  };
  Assigned assign(DeviceState& device, Assignment& assignment, Seconds now, CallList& answered);
  bool has_queued_work() const;

  void finished_batch(DeviceState& device, Assignment& batch, std::span<const Item> items, Seconds time, Seconds now,
                      CallList& answered);
  void finished_chore(DeviceState& device, Assignment& chore, const BatchCost& measured, Seconds now,
                      CallList& answered);

 private:
  struct Verdict {
    std::size_t take = 0;
    std::optional<Reason> hand_back;
    Seconds ask_again = kForever;
  };

  bool assign_chore(DeviceState& device, Assignment& assignment, Seconds now);
  Verdict judge_queue(DeviceState& device, const WorkloadState& state, Seconds now);
  void finish(DeviceState& device, Assignment& assignment, Seconds now) const;

  const Options& options_;
  const WorkloadStates& states_;
  DeviceLifecycle& devices_;
  OffloadPolicy& policy_;
};

}  // namespace convoy::engine
