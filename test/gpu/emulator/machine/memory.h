// Device memory as a kernel sees it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace convoy::emulator {

using Storage = std::vector<std::uint8_t>;

// Each buffer has a high address word of its own, which is never reused, so no overrun or stale pointer finds another.
struct DeviceBuffer {
  Storage bytes;
  bool is_read_only = false;
};

// The buffer with this high address word, or null.
using BufferFinder = std::function<std::shared_ptr<DeviceBuffer>(std::uint32_t)>;

// Different bytes on each call.
void fill_with_garbage(void* memory, std::size_t size);

}  // namespace convoy::emulator
