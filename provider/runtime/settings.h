// The settings: read from the provider's section of openssl.cnf, and overridden by CONVOY_<NAME>.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/instruction_set.h"
#include "core/engine/options.h"
#include "core/operations.h"

namespace convoy::runtime {

// A back end has the name and the number of its route. These two values follow those.
enum class Backend : std::size_t { kAuto = kBackendNames.size(), kNone };
constexpr Backend backend_of(std::size_t route) { return static_cast<Backend>(route); }

struct Settings {
  Backend backend = Backend::kAuto;
  InstructionSet vector_code = InstructionSet::kIfma;  // The most that may be used.
  std::vector<std::size_t> devices;                    // Empty for all.
  std::size_t table_memory = 64 << 20;                 // In bytes.
  std::string stats;                                   // Empty, "stderr", or an absolute path.
  std::string live_stats;                              // Empty, or an absolute path.
  std::string service;                                 // Empty, or the absolute path of its socket.
  std::optional<uid_t> service_user;
  engine::Options engine{kOperationNames, kRouteNames};
};

void log_to_stderr(const std::string& event);

struct SettingDefinition {
  const char* name;
  const char* by_default;
  const char* values;  // What it takes, in words.
  bool (*parse)(std::string_view value, Settings& settings);

  bool takes(std::string_view value) const;
};

std::span<const SettingDefinition> setting_definitions();

// The name of the variable that overrides a setting, and its value if it does.
std::string variable_for(std::string_view setting);
const char* override_of(std::string_view setting);

// Its text names the setting and the values that it takes.
struct BadSetting : std::runtime_error {
  BadSetting(const std::string& problem, std::string bad_key, bool is_from_variable)
      : std::runtime_error(problem), key(std::move(bad_key)), is_variable(is_from_variable) {}

  BadSetting with(const std::string& more) const { return {what() + more, key, is_variable}; }

  std::string key;
  bool is_variable;
};

// Gives a key's value in the configuration file, or null.
using Configured = std::function<const char*(const char* key)>;

// Throws BadSetting.
Settings read_settings(const Configured& configured);

// For a file that was not understood, and so may have been meant to keep secrets on the host: settings that offload
// nothing. Those that are good still hold, so that the counters show it. Throws BadSetting for a bad variable.
Settings settings_that_offload_nothing(const Configured& configured);

}  // namespace convoy::runtime
