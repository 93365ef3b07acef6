// Convoy's own CPU code for a family of workloads. It needs no thread: a lone caller runs it, or whichever caller
// completes a batch.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "core/engine/request_buffer.h"
#include "core/engine/self_test.h"
#include "core/engine/workload.h"

namespace convoy::engine {

// Never destroyed. Any number of threads call it at once, some on an ASYNC job's 32 KB stack, of which it may use 7 KB.
// It takes no lock that a fork could leave held, and never pauses a job.
class VectorCode {
 public:
  // A number of requests that the code is built to compute in one run. Fewer are taken to last as long.
  struct Speed {
    std::size_t requests;
    double speed_up;  // Over the default provider, for each request. The engine corrects it by measuring.
  };

  virtual ~VectorCode() = default;

  // For people: "AVX2".
  virtual std::string name() const = 0;

  // By rising number of requests, and empty if it cannot run the workload. Always the same for a workload.
  virtual std::vector<Speed> speeds(const Workload& workload) const = 0;
  bool takes(const Workload& workload) const { return !speeds(workload).empty(); }

  // How many requests the default provider could answer in the time of the self-test and of any tables that it builds.
  // It answers that many first, so that a program which makes only a few calls loses nothing.
  virtual std::size_t start_up_cost(const Workload& /*workload*/) const { return 16; }

  // Fills in, or declines, the result of each item. There is at least one, and no more than the last speed names.
  // Throws std::bad_alloc if it is short of memory. After any other exception it is never given this workload again.
  virtual void run(const Workload& workload, std::span<Item> items) const = 0;

  // Throws unless every path that `run` may take gives right answers. Called before a workload's first run, on the
  // caller's thread, and perhaps on several at once.
  virtual void self_test(const Workload& workload) const {
    for (const Speed& speed : speeds(workload)) {
      check_known_answers(
          workload, [&](std::span<Item> items) { run(workload, items); }, speed.requests);
    }
  }
};

}  // namespace convoy::engine
