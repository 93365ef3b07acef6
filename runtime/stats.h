// The `stats` setting: a process's counters as one line of JSON.
#pragma once

#include <span>
#include <string>

#include "batch/counters.h"

namespace convoy::runtime {

// Appends to a file, or to "stderr". If the file cannot be written, the line goes to stderr after the reason.
void write_stats(const std::string& destination, std::span<const batch::Counters::Reading> counters);

}  // namespace convoy::runtime
