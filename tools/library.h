// The shared library that this command is linked with, which is also the provider's module.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace convoy::tools {

using Counters = std::map<std::string, std::uint64_t>;

// Absolute, and right wherever the build folder or the installed tree has been moved.
std::string module_path();

// Where OpenSSL looks for a provider that is given by name.
std::string modules_folder();

// Those of the shared library's engine. What this command links from the provider's archive has no part in them.
Counters read_counters();

}  // namespace convoy::tools
