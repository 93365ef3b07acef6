// Requests that the service answers for another process. Nobody here waits for them.
#pragma once

#include "core/engine/call.h"
#include "core/engine/counters.h"
#include "core/engine/workload_state.h"

namespace convoy::engine {

class ServedCall : public Call {
 public:
  // The engine calls this as it takes the call.
  void arrive(WorkloadState& state, Counters& counters, Seconds now) {
    state_ = &state;
    counters_ = &counters;
    state.concurrency.of_this_thread().arrive(requests.size());
    if (!is_array_piece) in_flight_ = state.concurrency.enter(now, false);
  }

  void wake() final {
    in_flight_.leave();
    for (const Outcome outcome : outcomes) counters_->count_calls(state_->operation(), outcome);
    answer();
  }

  bool wait() final { return false; }
  bool let_others_join(Seconds /*until*/) final { return false; }

 private:
  // Sends the outcomes, and the results of those that are offloaded. Called once, on any thread, and must not block.
  virtual void answer() noexcept = 0;

  WorkloadState* state_ = nullptr;
  Counters* counters_ = nullptr;
  FadingCount::Entry in_flight_;
};

}  // namespace convoy::engine
