// Lists the settings in force, and sees that the files which they name can be written.
#include <cstring>

#include "provider/runtime/printable.h"
#include "provider/runtime/values.h"
#include "tools/doctor/doctor.h"
#include "tools/writable.h"

namespace convoy::tools {
namespace {

SettingInForce in_force(const runtime::SettingDefinition& setting, const ProviderEntry& convoy) {
  const auto from = [&](const char* value, const std::string& source) -> SettingInForce {
    return {setting.name, runtime::printable(runtime::trimmed(value)), source};
  };
  if (const char* value = runtime::override_of(setting.name)) return from(value, runtime::variable_for(setting.name));
  const char* value = convoy.value_of(setting.name);
  return value ? from(value, "[" + convoy.section + "]") : from(setting.by_default, "default");
}

}  // namespace

void list_settings(const Configuration& host, Diagnosis& diagnosis) {
  for (const auto& setting : runtime::setting_definitions()) {
    diagnosis.settings.push_back(in_force(setting, host.convoy_entry()));
  }
}

void check_outputs(const runtime::Settings& settings, Diagnosis& diagnosis) {
  const auto check = [&](const std::string& setting, const std::string& path, int error) {
    if (error == 0) return;
    diagnosis.problems.push_back({"unwritable",
                                  setting + " names " + path + ", which cannot be written: " + std::strerror(error),
                                  "Make it writable for the user that starts the program, or name another path"});
  };
  if (settings.stats.starts_with('/')) check("stats", settings.stats, error_in_appending_to(settings.stats));
  if (!settings.live_stats.empty()) check("live_stats", settings.live_stats, error_in_filling(settings.live_stats));
}

}  // namespace convoy::tools
