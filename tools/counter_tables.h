// Puts counters into words, for `convoy run` and `convoy stats`.
#pragma once

#include <cstdint>
#include <string>

#include "tools/library.h"

namespace convoy::tools {

std::string table_of_routes(const Counters& counters);

// Why OpenSSL answered calls, and what would help with the commonest reason if that holds back over a tenth of them.
// Empty if it answered none.
std::string table_of_reasons(const Counters& counters);

// "1 process", "2 processes".
std::string count_of_processes(std::uint64_t count);

}  // namespace convoy::tools
