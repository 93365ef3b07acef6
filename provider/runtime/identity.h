// The program's name and the time, for reports. A host may forbid itself system calls, so neither makes one.
#pragma once

#include <cstdint>
#include <string>

namespace convoy::runtime {

// As `printable` text. Read it at load, since servers overwrite their arguments.
std::string program_name();

// Whole seconds since 1970.
std::uint64_t unix_time();

}  // namespace convoy::runtime
