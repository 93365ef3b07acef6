// Which process this is. A host may forbid itself system calls once Convoy has loaded, so none of these makes one.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace convoy::runtime {

pid_t process_id();

// As `printable` text. Read it at load, since servers overwrite their arguments.
std::string program_name();

// Whole seconds since 1970.
std::uint64_t unix_time();

}  // namespace convoy::runtime
