// Times a GPU's kernels alone: from launch to finish, with the data already on the device.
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

  // Runs a batch as the engine would, and returns the time that its launches took.
  engine::Seconds run(std::span<engine::Item> items);

 private:
  const engine::Workload& workload_;
  engine::Seconds spent_ = 0;
  gpu::GpuDevice device_;
  std::vector<std::unique_ptr<engine::Stream>> streams_;
};

}  // namespace convoy::tools::bench
