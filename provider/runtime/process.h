// The one engine of the process, which every library context and the C API share.
#pragma once

#include <string>
#include <vector>

#include "core/engine/engine.h"
#include "provider/runtime/settings.h"

namespace convoy::runtime {

// The first call wins.
void configure(Settings settings);

// Without an earlier `configure` this calls `configure_without_provider`, and may throw BadSetting. The child of a fork
// gets an engine of its own, with counters that start at 0. Engines are never destroyed.
engine::Engine& engine();

// In the order of `engine().counters()`. Needs no engine.
const std::vector<std::string>& counter_names();

// These make no engine if this process has none.
void stop_engine();
bool has_started_a_driver();

}  // namespace convoy::runtime
