// Works through one array. A team of threads takes piece after piece from it, each giving its piece to the devices or
// computing it, so that unequal cores and devices never wait for one another.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "core/engine/blocking_call.h"
#include "core/engine/parts.h"

namespace convoy::engine {

class ArrayRun {
 public:
  ArrayRun(Parts& parts, WorkloadState& state, Task& task, std::size_t count)
      : parts_(parts), state_(state), task_(task), count_(count) {}

  // Returns when every item is answered. If the task throws, this throws too, once no thread uses the task any more.
  void run();

 private:
  struct Range {
    std::size_t size() const { return end - first; }

    std::size_t first;
    std::size_t end;
  };

  // Encoded items. `indexes` says where each came from.
  struct Piece {
    bool is_answered() const { return exchange ? exchange->try_finish() : call->is_woken(); }

    std::shared_ptr<BlockingCall> call;
    std::unique_ptr<Exchange> exchange;  // While it is with the service.
    std::vector<std::size_t> indexes;
    Seconds packing_time = 0;
  };

  std::size_t remaining() const { return count_ - taken_; }
  PieceRoute ask_policy();
  Range take(std::size_t most);

  void work();
  bool send_to_devices(Range range, Piece& piece);
  bool submit(Piece& piece);
  void receive(Piece& piece);
  void compute_next(Reason reason);

  bool encode(Range range, Piece& piece);
  void decode(Piece& piece);

  Parts& parts_;
  WorkerPool& pool_ = parts_.pool;
  WorkloadState& state_;
  Task& task_;
  const std::size_t count_;

  // Call 0 is always timed. An array that took lone runs without timing them would never try batches again.
  const CpuWork cpu_{parts_, state_, count_ > 1 ? 0 : state_.concurrency.of_this_thread().arrive(0)};
  std::atomic<std::size_t> taken_{0};
  std::atomic<std::size_t> unsent_{0};  // Items that are being packed for the devices, or are with the service.
};

}  // namespace convoy::engine
