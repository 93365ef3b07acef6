// Hears of everything that the engine counts, and of its devices, as it happens.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/engine/outcome.h"
#include "core/engine/system.h"

namespace convoy::engine {

// Called from any thread, perhaps with the pool's lock, so it must neither block nor make a system call.
class Monitor {
 public:
  struct DeviceName {
    std::string_view name;
    std::size_t ordinal = 0;  // Among the devices of that name.
  };

  enum class DevicePhase : std::uint8_t { kUnused, kStarting, kOpen, kIdle, kSetAside, kLost };
  static constexpr std::array<std::string_view, 6> kPhaseNames = {"unused", "starting",  "open",
                                                                  "idle",   "set_aside", "lost"};

  virtual ~Monitor() = default;

  virtual void count_calls(std::size_t operation, Outcome outcome, std::uint64_t calls) noexcept = 0;
  virtual void count_batch(std::size_t operation, Outcome route, std::size_t size) noexcept = 0;
  virtual void count_wait(std::size_t operation, Outcome route, Seconds wait) noexcept = 0;
  virtual void count_faults(std::uint64_t batches) noexcept = 0;
  virtual void note_phase(DeviceName device, DevicePhase phase) noexcept = 0;
  virtual void note_error(DeviceName device, std::string_view error) noexcept = 0;
};

}  // namespace convoy::engine
