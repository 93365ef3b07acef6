// The list of back ends, and the devices and CPU code that the settings ask of them. A new back end needs its name in
// core/operations.h, which the layers below also read, and a row in backends.cpp.
#pragma once

#include <vector>

#include "core/engine/device.h"
#include "core/engine/vector_code.h"
#include "gpu/runner.h"
#include "provider/runtime/settings.h"

namespace convoy::runtime {

// The GPUs of a back end, in the order that the `devices` setting counts them. Loads their drivers, which for `auto`
// include OpenCL's, so it is only for Convoy's own commands.
std::vector<gpu::Adapter> gpu_adapters(Backend backend);

// What finds the GPUs that the settings choose, and tells the engine's log of those that it passes over. Under `auto`,
// only the service's loads OpenCL. A service's client has none.
engine::Finder finder_for(const Settings& settings);

// Convoy's own CPU code for this processor, if the settings allow it.
std::vector<const engine::VectorCode*> vector_codes_for(const Settings& settings);

}  // namespace convoy::runtime
