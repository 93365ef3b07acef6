// Lets threads read a shared structure without a lock, while one at a time changes it. Nobody ever waits, and the child
// of a fork is not held up by the threads that it has lost.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "core/base/fork.h"
#include "core/base/sharded.h"

namespace convoy::p256 {

// A lock that can only be tried. The child of a fork finds it free, so what it guards must be usable at every step.
class TryLock {
 public:
  bool try_lock() {
    const unsigned process = process_generation();
    unsigned holder = holder_.load(std::memory_order_relaxed);
    return holder != process && holder_.compare_exchange_strong(holder, process, std::memory_order_acquire);
  }
  void unlock() { holder_.store(0, std::memory_order_release); }

 private:
  std::atomic<unsigned> holder_ = 0;
};

// Counts readers by whether their epoch is odd. What the writer unlinks in epoch e may be freed in epoch e + 2: both
// counts have been seen at 0 since, so every reader that could have reached it has left. This relies on links being
// read and written with sequential consistency.
class Readers {
  // The process's generation, and below it the number of its readers.
  using Count = std::atomic<std::uint64_t>;

 public:
  // Must not span a pause of the job.
  class Visit {
   public:
    explicit Visit(Readers& readers) : count_(readers.counts_.of_this_thread()[readers.epoch() % 2]) {
      const std::uint64_t none = no_readers();
      std::uint64_t seen = count_.load(std::memory_order_relaxed);
      while (!count_.compare_exchange_weak(seen, (seen < none ? none : seen) + 1)) {
      }
    }
    Visit(const Visit&) = delete;
    ~Visit() { count_.fetch_sub(1, std::memory_order_release); }

   private:
    Count& count_;
  };

  std::uint64_t epoch() const { return epoch_.load(std::memory_order_relaxed); }

  // For the writer. Starts the next epoch, unless readers remain from the last.
  void try_to_advance() {
    const std::uint64_t next = epoch() + 1;
    for (const auto& shard : counts_) {
      if (shard.value[next % 2] > no_readers()) return;
    }
    epoch_ = next;
  }

 private:
  static std::uint64_t no_readers() { return std::uint64_t{process_generation()} << 32; }

  Sharded<std::array<Count, 2>> counts_;
  std::atomic<std::uint64_t> epoch_ = 0;
};

}  // namespace convoy::p256
