// The list of back ends, and the devices and CPU code that the settings ask of them. A new back end needs its name in
// core/operations.h, which the layers below also read, and a row in backends.cpp.
#pragma once

#include <vector>

#include "core/engine/device.h"
#include "core/engine/vector_code.h"
#include "gpu/runner.h"
#include "provider/runtime/settings.h"

namespace convoy::runtime {

// The GPUs of a back end, in the order that the `devices` setting counts them. Loads their drivers.
std::vector<gpu::Adapter> gpu_adapters(Backend backend);

// A finder for each family of devices that the settings allow, so that a driver that fails or hangs holds up no other.
// They tell the engine's log of what they pass over. A service's client has none.
std::vector<engine::Finder> finders_for(const Settings& settings);

// Convoy's own CPU code for this processor, if the settings allow it.
std::vector<const engine::VectorCode*> vector_codes_for(const Settings& settings);

}  // namespace convoy::runtime
