// Finds a line or a variable that seems meant to limit offloading, and has no effect because it is misspelt or in the
// wrong section. OpenSSL passes over both, which would leave private keys free to go to a device. Every program pays
// for this search as it loads Convoy, because a chroot may hide the file later.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "provider/runtime/configuration_file.h"
#include "provider/runtime/settings.h"

namespace convoy::runtime {

// Skims the file and those that it includes, for a fraction of what parsing them costs. If this is false, they have no
// such line. Throws std::system_error if one cannot be read.
bool may_hold_a_limit(const std::string& path);

// Says what and where the first one is. `configured` gives the keys that do have effect.
std::optional<std::string> stray_limit(const ConfigurationFile::Sections& sections,
                                       std::span<const ProviderEntry> providers, const std::string& path,
                                       const Configured& configured);

}  // namespace convoy::runtime
