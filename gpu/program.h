// The host's half of a family of kernels: it packs a batch, launches it, and checks what comes back.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/engine/workload.h"
#include "gpu/channel.h"
#include "gpu/launch_limit.h"
#include "gpu/runner.h"

namespace convoy::gpu {

// One program serves all the channels of an open device, from several threads at once. It holds what stays on the
// device between batches, such as tables and keys. The functions mirror those of engine::Stream, and leave the
// channel's queue finished. The destructor runs after every channel is gone, and must wipe secrets from the device.
class Program {
 public:
  virtual ~Program() = default;

  virtual void prepare(const engine::Workload& workload, Channel& channel) = 0;
  virtual void run(const engine::Workload& workload, std::span<engine::Item> items, Channel& channel) = 0;
  virtual void forget_dead_keys(Channel& /*channel*/) {}
};

// Each gpu/NAME/program.h declares `ProgramType NAME_program()`, and gpu_device.cpp lists them.
struct ProgramType {
  // The most requests in one batch, or 0 for a workload of another family.
  std::size_t (*capacity)(const engine::Workload& workload, const Adapter& adapter);
  // Must be quick: slow work belongs in `prepare`.
  std::unique_ptr<Program> (*make)(Runner& runner, const Adapter& adapter);
  // For a family in which one request can cost many times as much as another of the same workload.
  Effort effort = nullptr;
};

}  // namespace convoy::gpu
