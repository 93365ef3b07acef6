// The settings: read from the provider's section of openssl.cnf, and overridden by CONVOY_<NAME>.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "batch/options.h"
#include "workloads/names.h"

namespace convoy::runtime {

// A back end has the name and the number of its route. These two values follow those.
enum class Backend : std::size_t { kAuto = workloads::kRouteNames.size(), kNone };
constexpr Backend backend_of(std::size_t route) { return static_cast<Backend>(route); }

struct Settings {
  Backend backend = Backend::kAuto;
  std::vector<std::size_t> devices;     // Empty for all.
  std::size_t table_memory = 64 << 20;  // In bytes.
  std::string stats;                    // Empty, "stderr", or an absolute path.
  batch::Options engine{workloads::kOperationNames, workloads::kRouteNames};
};

struct SettingDefinition {
  const char* name;
  const char* values;  // What it takes, in words.
  bool (*parse)(std::string_view value, Settings& settings);
};

std::span<const SettingDefinition> setting_definitions();

// The name of the variable that overrides a setting.
std::string variable_for(std::string_view setting);

// Its text names the setting and the values that it takes.
class BadSetting : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// `configured` gives a setting's value in the configuration file, or null. Throws BadSetting.
Settings read_settings(const std::function<const char*(const char* name)>& configured);

}  // namespace convoy::runtime
