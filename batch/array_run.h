// Works through one array. A team of threads takes piece after piece from it, each giving its piece to the devices or
// computing it, so that unequal cores and devices never wait for one another.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "batch/blocking_call.h"
#include "batch/task.h"
#include "batch/worker_pool.h"

namespace convoy::batch {

class ArrayRun {
 public:
  ArrayRun(WorkerPool& pool, WorkloadQueue& lane, Task& task, std::size_t count, bool may_offload)
      : pool_(pool), lane_(lane), task_(task), count_(count), may_offload_(may_offload) {}

  // Returns when every item is answered. If the task throws, this throws too, once no thread uses the task any more.
  void run();

 private:
  struct Range {
    std::size_t first;
    std::size_t end;
  };

  // Items that a device has been given. `indexes` says where each of the buffer's came from.
  struct Piece {
    std::shared_ptr<BlockingCall> call;
    std::vector<std::size_t> indexes;
  };

  std::size_t remaining() const { return count_ - taken_; }
  Scheduler::Plan plan();
  std::size_t team_size();
  Range take(std::size_t most);

  void work();
  bool send(Range range, Piece& piece);
  void receive(Piece& piece);
  void compute(Range range, Reason reason);

  WorkerPool& pool_;
  WorkloadQueue& lane_;
  Task& task_;
  const std::size_t count_;
  const bool may_offload_;
  std::atomic<std::size_t> taken_{0};
};

}  // namespace convoy::batch
