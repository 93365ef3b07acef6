// Convoy's own CPU code for a family of workloads. It needs no thread: whichever caller completes a batch computes it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

#include "core/engine/request_buffer.h"
#include "core/engine/self_test.h"
#include "core/engine/workload.h"

namespace convoy::engine {

// Never destroyed. Any number of threads call it at once, some on an ASYNC job's 32 KB stack, of which it may use 6 KB.
// It takes no lock that a fork could leave held, and never pauses a job.
class VectorCode {
 public:
  // The router starts from these figures, and corrects the time by measuring.
  struct Shape {
    std::size_t lanes = 0;  // Requests computed side by side, for the price of one. 0 if it cannot run the workload.
    std::size_t full = 0;   // A batch larger than this is no cheaper for each request.
    double speed_up = 1;    // Over the default provider, in a full batch.
  };

  virtual ~VectorCode() = default;

  // For people: "AVX2".
  virtual std::string name() const = 0;

  // Quick, and always the same for a workload.
  virtual Shape shape(const Workload& workload) const = 0;

  // Fills in, or declines, the result of each of any number of items. Throws std::bad_alloc if it is short of memory.
  // After any other exception it is never given this workload again.
  virtual void run(const Workload& workload, std::span<Item> items) const = 0;

  // Throws unless every path that `run` may take gives right answers. Called before a workload's first batch, on the
  // caller's thread.
  virtual void self_test(const Workload& workload) const {
    check_known_answers(workload, [&](std::span<Item> items) { run(workload, items); });
  }
};

// Null if none can run the workload.
inline const VectorCode* first_code_for(std::span<const VectorCode* const> codes, const Workload& workload) {
  const auto found = std::ranges::find_if(codes, [&](const auto* code) { return code->shape(workload).lanes > 0; });
  return found == codes.end() ? nullptr : *found;
}

}  // namespace convoy::engine
