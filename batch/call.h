// Requests that are in the engine's hands, and the way to wake whoever waits for them.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "batch/outcome.h"
#include "batch/request_buffer.h"
#include "batch/system.h"

namespace convoy::batch {

// Shared between the caller and the engine, so that either may leave first. From submission until `wake`, the caller
// must not touch it.
class Call {
 public:
  virtual ~Call() = default;

  // Called once per submission, without the engine's lock, when every item has an outcome.
  virtual void wake() = 0;

  // False if `wake` runs the application's code, which might need a lock that another caller holds.
  virtual bool may_be_woken_by_callers() const { return true; }

  RequestBuffer requests;
  std::vector<Outcome> outcomes;
  std::size_t unsettled = 0;
  Seconds arrival = 0;
  bool is_array_piece = false;
  bool is_abandoned = false;  // A device that was given up on may yet write to the buffer, so it cannot be reused.
};

// Consecutive items of a call. The piece of an array may be split among several batches.
struct Slice {
  std::shared_ptr<Call> call;
  std::size_t first;
  std::size_t count;
};

// Calls whose every item has an outcome, to be woken once the lock is released.
using Settled = std::vector<std::shared_ptr<Call>>;

}  // namespace convoy::batch
