// What a caller brings to the engine: numbered items, each of which can be answered on any route.
#pragma once

#include <cstddef>

#include "core/engine/request_buffer.h"

namespace convoy::engine {

// Every item ends in one call of `decode` or of `compute`. A single call has the one item 0, and stays on the caller's
// stack. The items of an array are visited from several threads at once, each item by one thread.
class Task {
 public:
  // Adds the item's request to the buffer. Returns false, adding nothing, if only `compute` can answer it. May be
  // called again for another route.
  virtual bool encode(std::size_t index, RequestBuffer& requests) = 0;

  // Takes the checked result of a device or of the vector code.
  virtual void decode(std::size_t index, const Item& item) = 0;

  // Answers the item as if Convoy were not there. May follow `encode`.
  virtual void compute(std::size_t index) = 0;

  // The same for a run of an array's items, which a CPU may answer faster side by side.
  virtual void compute_range(std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) compute(index);
  }

  // Whether an item that has been answered cost what a typical one does. A refusal may come at once, so the engine
  // learns no cost from it.
  virtual bool was_typical(std::size_t /*index*/) const { return true; }

  // Whether a single call may pause its caller's ASYNC job. A caller that may hold a lock must say no, since the next
  // job on its thread could ask for the same lock. Asked only within a job.
  virtual bool may_pause() const { return true; }

 protected:
  ~Task() = default;
};

}  // namespace convoy::engine
