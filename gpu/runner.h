// The little that Convoy needs of a GPU's driver. cuda/ and opencl/ each implement it. Every failure throws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <memory>
#include <string>

#include "core/base/bytes.h"
#include "core/operations.h"
#include "gpu/module.h"

namespace convoy::gpu {

// Memory on the device. It starts as garbage, and is aligned to at least 128 bytes.
class Buffer {
 public:
  virtual ~Buffer() = default;
};

// Host memory that the device copies from and to directly.
class PinnedMemory {
 public:
  virtual ~PinnedMemory() = default;
  virtual MutableBytes bytes() = 0;
};

// A compiled entry point. Its parameters are some buffers, and then one 32-bit count. It declares `const` each buffer
// that it only reads.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // A launch that asks for larger groups gets groups of this size.
  virtual std::size_t largest_group() const { return std::numeric_limits<std::size_t>::max(); }
};

struct LaunchShape {
  std::size_t threads;  // Rounded up to whole groups, so a kernel must check its index.
  std::size_t group_size;

  std::size_t groups() const { return (threads + group_size - 1) / group_size; }
};

// Commands run in order, and may not have run until `finish` returns, which sleeps meanwhile. For one thread at a time.
// Several queues may use different parts of one buffer at once.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual void upload(Buffer& to, std::size_t offset, Bytes from) = 0;
  virtual void download(MutableBytes to, const Buffer& from, std::size_t offset) = 0;
  virtual void zero(Buffer& buffer, std::size_t offset, std::size_t size) = 0;
  virtual void launch(const Kernel& kernel, LaunchShape shape, std::initializer_list<const Buffer*> buffers,
                      std::uint32_t count) = 0;
  virtual void finish() = 0;
};

// An open device. Thread-safe, and must outlive all that it makes.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual std::unique_ptr<Buffer> allocate(std::size_t size) = 0;
  virtual std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t size) = 0;
  virtual std::unique_ptr<Queue> make_queue() = 0;

  // Loads or compiles the module on first use. The kernel lives as long as the runner.
  virtual const Kernel& kernel(const Module& module, const std::string& entry) = 0;
};

// A device that a driver has listed.
struct Adapter {
  std::string name;
  Route route;
  std::size_t compute_units;
  bool is_cpu;
  std::function<std::unique_ptr<Runner>()> open;
  bool has_warp_shuffles = false;    // Whether 32 threads in step can pass values in registers.
  bool has_fast_fp64 = false;        // Whether it multiplies long numbers faster in doubles than in integers.
  bool needs_short_kernels = false;  // Whether it cannot compile a large kernel, or run a long one to its end.

  // Like `open`, for a benchmark on one thread. Each launch waits for its kernel, and adds to `seconds` the time that
  // the kernel ran by the device's own clock.
  std::function<std::unique_ptr<Runner>(double& seconds)> open_timed;
};

}  // namespace convoy::gpu
