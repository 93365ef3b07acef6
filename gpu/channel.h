// What one batch in flight has to itself: a queue, memory to pass its data through, and nonces.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "gpu/runner.h"

namespace convoy::gpu {

// The size of a buffer that grows on demand, and whether it has lately been needed.
class Capacity {
 public:
  std::size_t bytes() const { return bytes_; }

  // Calls `allocate` with a new size, unless there is room for `size` already.
  template <class Allocate>
  void ensure(std::size_t size, const Allocate& allocate) {
    if (bytes_ == 0 || size > bytes_) {
      // Allocating can stall the whole device, so sizes grow in large steps.
      const std::size_t larger = std::bit_ceil(std::max<std::size_t>(size, 1 << 18));
      allocate(larger);
      bytes_ = larger;
    }
    is_needed_ = is_needed_ || size > bytes_ / 4;
  }

  bool is_large() const { return bytes_ > (2 << 20); }

  // Calls `free` if the buffer is large, and was not needed since the last call.
  template <class Free>
  void free_if_spare(const Free& free) {
    if (std::exchange(is_needed_, false) || !is_large()) return;
    free();
    bytes_ = 0;
  }

 private:
  std::size_t bytes_ = 0;
  bool is_needed_ = false;
};

// Pinned memory and its twin on the device, grown on demand.
class Staging {
 public:
  Staging(Runner& runner, Queue& queue) : runner_(runner), queue_(queue) {}
  ~Staging();

  // Makes this `count` values long and returns the host's side. The contents of both sides are unspecified. No queued
  // command may be using the staging.
  template <class T>
  std::span<T> reserve(std::size_t count) {
    return {reinterpret_cast<T*>(reserve_bytes(count * sizeof(T))), count};
  }

  const Buffer* buffer() const { return device_.get(); }

  // These queue a command over what was last reserved.
  void upload() { queue_.upload(*device_, 0, used_); }
  void download() { queue_.download(used_, *device_, 0); }
  void wipe_device() { queue_.zero(*device_, 0, used_.size()); }

  void wipe_host() { wipe(used_); }

  // As engine::Stream's.
  bool free_spare_memory();

 private:
  std::uint8_t* reserve_bytes(std::size_t size);

  Runner& runner_;
  Queue& queue_;
  std::unique_ptr<PinnedMemory> host_;
  std::unique_ptr<Buffer> device_;
  Capacity capacity_;
  MutableBytes used_;
};

class Channel {
 public:
  explicit Channel(Runner& runner);
  // Waits for the queue, since memory that the device may still write to must not be freed and reused.
  ~Channel();

  Queue& queue() { return *queue_; }
  Staging& input() { return input_; }
  Staging& output() { return output_; }

  // Device memory of at least this size for a kernel's own use. No queued command may be using the last one.
  Buffer& scratch(std::size_t size);

  // As engine::Stream's. Only between batches, which leave no secret behind.
  bool free_spare_memory();

  // The first of `count` consecutive nonces, none of them 0 or recently used in this process.
  static std::uint32_t fresh_nonces(std::size_t count);

 private:
  Runner& runner_;
  std::unique_ptr<Queue> queue_;
  Staging input_;
  Staging output_;
  std::unique_ptr<Buffer> scratch_;
  Capacity scratch_capacity_;
};

}  // namespace convoy::gpu
