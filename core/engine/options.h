// How the engine is set up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/cancellation.h"
#include "core/engine/monitor.h"
#include "core/engine/system.h"

namespace convoy::engine {

// Which calls may pause their ASYNC jobs: those whose tasks allow it, all, or none.
enum class Pausing { kAuto, kAlways, kNever };

struct Options {
  std::span<const std::string_view> operation_names;
  std::span<const std::string_view> route_names;

  std::uint32_t enabled_operations = ~0U;  // A bit for each operation that may be offloaded.
  std::optional<std::size_t> crossover;    // The smallest batch to offload, or nothing to measure it.
  Seconds max_wait = 200e-6;               // How long a call may wait for others to join it.
  double max_gpu_load = 1;                 // The share of time that a GPU may be busy.
  Seconds deadline = 2;                    // How far a batch may overrun before its device is set aside.
  Seconds start_deadline = 120;            // The same for loading a driver and compiling kernels.
  Seconds idle_limit = 30;                 // How long a device may go without a batch before it is closed.
  bool share_descriptor = false;           // Whether the ASYNC jobs of a thread wait on one descriptor.
  Pausing pausing = Pausing::kAuto;
  bool is_service = false;  // Whether it launches whatever its clients send, and times its devices for their sake.
  std::size_t cores = 0;    // 0 asks the system.
  std::function<void(const std::string&)> log = [](const std::string&) {};
  std::vector<Monitor*> monitors;  // They outlive the engine.

  // Logs the parts as one line, unless there is no memory for it.
  void say(std::initializer_list<std::string_view> parts) const noexcept {
    const CancellationDeferred deferred;
    try {
      std::string line;
      for (const std::string_view part : parts) line += part;
      log(line);
    } catch (const std::bad_alloc&) {
      // The counters still tell.
    }
  }

  bool is_enabled(std::size_t operation) const { return (enabled_operations >> operation & 1) != 0; }
  bool is_measuring() const { return !crossover; }
  bool times_devices() const { return is_measuring() || is_service; }
  bool offloads_every_call() const { return crossover == 1; }
};

}  // namespace convoy::engine
