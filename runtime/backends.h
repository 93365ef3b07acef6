// Which devices the settings ask for.
#pragma once

#include <vector>

#include "batch/device.h"
#include "batch/vector_code.h"
#include "gpu/runner.h"
#include "runtime/settings.h"

namespace convoy::runtime {

// The GPUs of a back end, in the order that the `devices` setting counts them. Loads their drivers.
std::vector<gpu::Adapter> gpu_adapters(Backend backend);

// A finder for each family of devices that the settings allow.
std::vector<batch::Finder> finders_for(const Settings& settings);

// Convoy's own CPU code for this processor, if the settings allow it.
std::vector<const batch::VectorCode*> vector_codes_for(const Settings& settings);

}  // namespace convoy::runtime
