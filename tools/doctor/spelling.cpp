// Finds settings that Convoy would silently ignore. A provider can ask for a key, but cannot list those that are there.
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "provider/runtime/stray_limits.h"
#include "provider/runtime/values.h"
#include "tools/doctor/doctor.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

using Names = std::vector<std::string>;

std::optional<std::string> lookalike(const std::string& word, const Names& known) {
  const auto edits = [&](const std::string& name) { return runtime::edits_between(word, name); };
  const std::string& nearest = *std::ranges::min_element(known, {}, edits);
  return runtime::is_typo_for(word, nearest) || nearest.starts_with(word + "_") ? std::optional(nearest) : std::nullopt;
}

void check_keys(const ProviderEntry& convoy, std::vector<Problem>& problems) {
  Names known = {"module", "activate", "identity", "soft_load"};
  std::string listed;
  for (const auto& setting : runtime::setting_definitions()) {
    known.emplace_back(setting.name);
    listed.append(listed.empty() ? "" : ", ").append(setting.name);
  }
  for (const auto& [key, value] : convoy.values) {
    if (std::ranges::count(known, key) > 0) continue;
    const auto meant = lookalike(key, known);
    problems.push_back({"misspelt_setting", key + " in [" + convoy.section + "] is not a setting",
                        meant ? "Did you mean " + *meant + "?" : "Remove it. The settings are " + listed});
  }
}

// Other variables share the prefix, so only near misses count.
void check_variables(std::vector<Problem>& problems) {
  Names known;
  for (const auto& setting : runtime::setting_definitions()) known.push_back(runtime::variable_for(setting.name));
  for (char** entry = environ; *entry; ++entry) {
    const std::string variable(*entry, std::strcspn(*entry, "="));
    const auto meant = lookalike(variable, known);
    if (!meant || meant == variable || variable == "CONVOY") continue;
    problems.push_back(
        {"misspelt_setting", "the variable " + variable + " is not a setting", "Did you mean " + *meant + "?"});
  }
}

// Another program's section may have a key of the same name, though hardly with a value that Convoy takes. The same
// pair in two sections may be a variable and its use.
void check_sections(const Configuration& host, const ProviderEntry& convoy, std::vector<Problem>& problems) {
  for (const auto& [section, pairs] : host.sections) {
    const bool is_likely = section == "default" || runtime::folded(section).find("convoy") != std::string::npos;
    for (const auto& [key, value] : pairs) {
      const auto definitions = runtime::setting_definitions();
      const auto setting = std::ranges::find(definitions, key, &runtime::SettingDefinition::name);
      if (setting == definitions.end() || !(is_likely || setting->takes(value))) continue;
      if (const char* own = convoy.value_of(key.c_str()); own && own == value) continue;
      const std::string place = section == "default" ? "no heading, or [default]" : "[" + section + "]";
      problems.push_back({"misplaced_setting",
                          formatted("%s is under %s, where it is ignored", key.c_str(), place.c_str()),
                          "Move it under [" + convoy.section + "]"});
    }
  }
}

}  // namespace

std::vector<Problem> ignored_settings(const Configuration& host) {
  std::vector<Problem> problems;
  problems.reserve(host.skipped_includes.size());
  for (const std::string& skipped : host.skipped_includes) {
    problems.push_back(
        {"include_skipped", "OpenSSL passes over the .include of " + skipped, "Correct that line, or remove it"});
  }
  const ProviderEntry convoy = host.convoy_entry();
  check_keys(convoy, problems);
  check_sections(host, convoy, problems);
  check_variables(problems);
  const auto stray = runtime::stray_limit(host.sections, host.providers, host.path,
                                          [&](const char* key) { return convoy.value_of(key); });
  if (stray && problems.empty()) {
    problems.push_back({"misspelt_setting", *stray + ", so nothing is offloaded",
                        "Write it as operations or backend under [" + convoy.section + "], or remove it"});
  }
  return problems;
}

}  // namespace convoy::tools
