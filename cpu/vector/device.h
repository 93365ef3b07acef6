// The vector back end: the processor's own AVX-512 IFMA lanes as a device. Built only with CONVOY_HAS_VECTOR.
#pragma once

#include <memory>
#include <vector>

#include "batch/device.h"

namespace convoy::vector {

// One device, or none if the processor lacks the instructions.
std::vector<std::unique_ptr<batch::Device>> find_devices();

}  // namespace convoy::vector
