// A GPU as the batch engine sees it: any adapter, running every kernel family.
#pragma once

#include <memory>
#include <vector>

#include "core/engine/device.h"
#include "gpu/launch_limit.h"
#include "gpu/runner.h"

namespace convoy::gpu {

class GpuDevice final : public engine::Device {
 public:
  explicit GpuDevice(Adapter adapter, LaunchLimit::Clock clock = engine::now);

  Traits traits() const override { return {adapter_.name, adapter_.route, adapter_.is_cpu}; }
  std::size_t capacity(const engine::Workload& workload) const override;
  std::vector<std::unique_ptr<engine::Stream>> open() override;

 private:
  Adapter adapter_;
  LaunchLimit::Clock clock_;
  std::size_t batch_percent_;  // Of the largest batch that each family asks for.
};

}  // namespace convoy::gpu
