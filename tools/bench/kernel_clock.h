// Times a GPU's kernels alone, by the device's own clock: CUDA's events, or OpenCL's profiling.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/engine/system.h"
#include "gpu/gpu_device.h"

namespace convoy::tools::bench {

class KernelClock {
 public:
  // Opens the device for itself, and throws unless it passes the workload's self-test.
  KernelClock(const gpu::Adapter& adapter, const engine::Workload& workload);
  KernelClock(const KernelClock&) = delete;

  engine::Device::Traits traits() const { return device_.traits(); }
  std::size_t capacity() const { return device_.capacity(workload_); }

  // False where the driver gives every launch the time 0, as Mesa 22 does.
  bool is_ticking() const { return is_ticking_; }

  // Runs a batch as the engine would, and returns the time that its launches took.
  engine::Seconds run(std::span<engine::Item> items);

 private:
  const engine::Workload& workload_;
  engine::Seconds spent_ = 0;
  bool is_ticking_ = false;
  gpu::GpuDevice device_;
  std::vector<std::unique_ptr<engine::Stream>> streams_;
};

}  // namespace convoy::tools::bench
