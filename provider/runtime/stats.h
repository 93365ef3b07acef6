// The `stats` setting: a process's counters as one line of JSON.
#pragma once

#include <span>
#include <string>

#include "core/engine/counters.h"

namespace convoy::runtime {

// Once, at load: by its exit a server may have changed its user or its root, or forbidden itself to open files.
void open_stats(const std::string& destination);

// Appends to the file that `open_stats` was given, or to "stderr". While the descriptor is still that file's, the only
// system calls are fstat and write. If the file cannot be written, the line goes to stderr after the reason.
void write_stats(const std::string& destination, std::span<const engine::Counters::Reading> counters);

}  // namespace convoy::runtime
