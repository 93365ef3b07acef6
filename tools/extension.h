// The lines that switch Convoy on at the end of a host's configuration, and keep all that it sets.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/configuration.h"

namespace convoy::tools {

// Prefers Convoy, except for making RSA keys.
inline constexpr const char* kPreference = "?provider=convoy,?convoy.rsa_keygen=no,?convoy.rsa_import=no";

struct Problem {
  std::string name;  // For programs: "module_not_found".
  std::string cause;
  std::string cure;
};

// A policy of the host's that Convoy could only be switched on by dropping.
std::optional<Problem> policy_conflict(const Configuration& host);

// Only for a host with no such conflict.
std::string extension_of(const Configuration& host, const std::string& module);

// The host's default_properties, with a preference for Convoy.
std::string extended_properties(const Configuration& host);

// Any text as a value in a configuration file.
std::string as_value(std::string_view text);

}  // namespace convoy::tools
