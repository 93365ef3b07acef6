// Carries out the CPU choice on the caller's own thread: it tests, runs, times and counts the chosen code.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/engine/task.h"
#include "core/engine/workload_state.h"

namespace convoy::engine {

struct Parts;

class CpuWork {
 public:
  // The requests of one run. Each thread keeps one between calls, so that it allocates nothing.
  struct Scratch {
    RequestBuffer requests;
    std::vector<Item> items;
    std::vector<std::size_t> indexes;  // Where each came from.
  };
  struct SpareScratch {
    ~SpareScratch() { delete kept.load(); }
    std::atomic<Scratch*> kept{nullptr};
  };

  // `call_number` is the caller's among its thread's, and decides whether a lone run is timed.
  CpuWork(Parts& parts, WorkloadState& state, std::uint64_t call_number)
      : parts_(parts), state_(state), call_number_(call_number) {}

  // These answer items of the task, and count them. `reason` is for those that are left to the default provider.
  void answer_alone(Task& task, const CpuChoice::Route& route, Reason reason) const;
  void answer_range(Task& task, std::size_t first, std::size_t end, Reason reason) const;
  void answer_by_default(Task& task, std::size_t first, std::size_t end, Reason reason) const;

  // Computes requests that are already encoded. Returns the vector route, or why none of the results may be used.
  Outcome compute(std::span<Item> items) const;

 private:
  class Borrowed;

  // Returns how many the vector code computed.
  std::size_t answer_in_one_run(Task& task, std::size_t first, std::size_t end, const CpuChoice::Route& route) const;
  Outcome run(const CpuChoice::Route& route, std::span<Item> items) const;
  bool is_timed(const CpuChoice::Route& route, std::size_t requests) const;

  Parts& parts_;
  WorkloadState& state_;
  const std::uint64_t call_number_;
};

}  // namespace convoy::engine
