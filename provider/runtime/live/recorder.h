// The `live_stats` setting: adds what this process does to counters that others can read.
#pragma once

#include <string>
#include <vector>

#include "core/engine/monitor.h"

namespace convoy::runtime::live {

// Names the folder that `convoy run` reads, so that the host's own `live_stats` still holds.
inline constexpr const char* kRunVariable = "CONVOY_RUN_COUNTERS";

// A monitor for the folder, unless that is empty, and one for `convoy run`. They last for good, and serve the children
// of forks. This makes all their system calls. A folder that cannot be used is reported on stderr and left out.
std::vector<engine::Monitor*> start_recording(const std::string& folder);

}  // namespace convoy::runtime::live
