// OpenCL's commands, made to keep the promises of gpu::Queue that OpenCL 1.2 does not.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>
#include <vector>

#include "gpu/opencl/loader.h"
#include "gpu/runner.h"

namespace convoy::gpu::opencl {

template <class Handle>
using Shared = std::shared_ptr<std::remove_pointer_t<Handle>>;

// OpenCL 1.2 leaves it undefined to change a buffer from one queue while another uses any part of it. So a buffer
// remembers its uses, and a command waits, on the device, for those of other queues that it conflicts with.
struct OpenClBuffer final : Buffer {
  struct Use {
    Shared<cl_command_queue> queue;
    Shared<cl_event> event;
    bool writes;
  };

  explicit OpenClBuffer(Held<cl_mem> held) : memory(std::move(held)) {}

  const Held<cl_mem> memory;
  mutable std::mutex mutex;
  mutable std::vector<Use> uses;  // The last write, and each queue's last read since.
};

struct OpenClKernel final : Kernel {
  // The program must have been built with -cl-kernel-arg-info, or the kernel is taken to write every buffer.
  OpenClKernel(const Loader& cl, cl_device_id device, cl_program program, const std::string& entry);

  std::size_t largest_group() const override { return group_limit; }

  const Held<cl_kernel> handle;
  std::size_t group_limit = 0;
  std::vector<bool> may_write;         // For each parameter.
  mutable std::mutex arguments_mutex;  // Arguments are set on the kernel, which all queues share.
};

// The loader must outlive it. Unless `kernel_seconds` is null, the queue must have profiling on.
std::unique_ptr<Queue> wrap_queue(const Loader& cl, Held<cl_command_queue> queue, double* kernel_seconds);

}  // namespace convoy::gpu::opencl
