// The vector code as a device, with a stream for each core. A service has no callers to compute its batches, so it
// gives them to workers.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/engine/device.h"
#include "core/engine/vector_code.h"

namespace convoy::engine {

inline constexpr const char* kVectorDeviceName = "vector lanes";

std::unique_ptr<Device> make_vector_device(std::vector<const VectorCode*> codes, std::size_t route);

}  // namespace convoy::engine
