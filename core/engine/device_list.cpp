#include "core/engine/device_list.h"

namespace convoy::engine {

using Phase = DeviceState::Phase;
using Stage = DeviceState::Support::Stage;

DeviceList::DeviceList(const Backends& backends) : without_device_(backends.without_device) {
  for (const Finder& finder : backends.finders) searches_.push_back({finder});
}

void DeviceList::want_searches(Seconds now) {
  for (Search& search : searches_) {
    const bool may_retry = search.phase == Search::Phase::kFailed && now >= search.retry_at;
    if (search.phase == Search::Phase::kNotStarted || may_retry) search.phase = Search::Phase::kWanted;
  }
}

void DeviceList::want(DeviceState& device, const WorkloadState& state, Seconds now) {
  DeviceState::Support& support = device.support_for(state);
  if (support.capacity == 0) return;
  if (support.stage == Stage::kUnwanted) support.stage = Stage::kWanted;
  const bool may_retry = device.phase == Phase::kSetAside && now >= device.retry_at;
  if (device.phase == Phase::kClosed || may_retry) device.phase = Phase::kWanted;
}

void DeviceList::add(Search& search, std::list<DeviceState>& found) {
  search.phase = Search::Phase::kFinished;
  search.failure.reset();
  while (!found.empty() && devices_.size() < kMostDevices) {
    found.front().index = devices_.size();
    for (const DeviceState& known : devices_) found.front().ordinal += known.traits.name == found.front().traits.name;
    devices_.splice(devices_.end(), found, found.begin());
  }
}

void DeviceList::fail(Search& search, Reason reason, bool is_fatal, Seconds now) {
  search.phase = is_fatal ? Search::Phase::kFinished : Search::Phase::kFailed;
  search.failure = reason;
  search.retry_at = search.retry.after_failure(now);
}

void DeviceList::fail(DeviceState& device, bool is_fatal, Seconds now, CallList& answered) {
  for (const Assignment* assignment : device.assignments) {
    if (assignment->kind != Assignment::Kind::kBatch) continue;
    assignment->state->queue.release(assignment->slices);
    // The assignment keeps its share of each call, because its stream may still be writing there.
    for (Slice slice : assignment->slices) {
      slice.call->is_abandoned = true;
      slice.answer(Reason::kFault, {}, answered);
    }
  }
  device.close(is_fatal ? Phase::kLost : Phase::kSetAside);
  device.is_suspect = true;
  device.retry_at = device.retry.after_failure(now);
}

// Callers may wait for kStarting, so that is never the answer for a search or a device that has just failed.
Reason DeviceList::why_unserved(const WorkloadState& state) {
  Reason reason = devices_.empty() ? without_device_ : Reason::kUnsupported;
  for (const Search& search : searches_) {
    if (search.phase == Search::Phase::kNotStarted) return Reason::kBelowCrossover;
    if (search.phase != Search::Phase::kFinished && !search.failure) return Reason::kStarting;
    reason = search.failure.value_or(reason);
  }
  for (DeviceState& device : devices_) {
    const DeviceState::Support& support = device.support_for(state);
    if (support.capacity == 0) continue;
    if (!device.is_suspect && support.stage == Stage::kWanted) return Reason::kStarting;
    reason = device.is_suspect ? Reason::kFault : Reason::kBelowCrossover;
  }
  return reason;
}

}  // namespace convoy::engine
