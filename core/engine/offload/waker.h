// Wakes the callers of a finished batch.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "core/engine/job_call.h"
#include "core/engine/timed_mutex.h"

namespace convoy::engine {

// The first caller to be woken often takes the core from the worker that woke it. The worker would then wake the rest
// one at a time, at two context switches each. So those still to be woken are listed by core, and a caller who finds
// any listed on its own core wakes them itself.
class Waker {
 public:
  // Empties `calls`. Call it with no lock held.
  void wake(CallList& calls);

  // For a job that has been given up, whose call may still be in a list.
  void wake_given_up(JobCall& call);

  // For a caller that has just been woken.
  void help() { drain(list_of_this_core()); }

  bool has_listed_calls() const {
    return std::ranges::any_of(lists_, [](const List& list) { return list.has_calls.load(); });
  }

  // Whether some thread is in the application's code.
  bool is_calling_back() const { return calling_back_ > 0; }

 private:
  struct alignas(64) List {
    std::atomic<bool> has_calls{false};
    TimedMutex mutex;
    CallList calls;
  };

  List& list_of_this_core();
  static void drain(List& list);

  std::array<List, 32> lists_;
  std::atomic<unsigned> calling_back_{0};
};

}  // namespace convoy::engine
