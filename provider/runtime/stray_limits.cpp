#include "provider/runtime/stray_limits.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>

#include "provider/runtime/printable.h"
#include "provider/runtime/values.h"

namespace convoy::runtime {
namespace {

bool names_an_operation(const std::string& list) {
  return std::ranges::any_of(words_of(list), [](const std::string& word) {
    return std::ranges::find(kOperationNames, word) != kOperationNames.end();
  });
}

// The setting that a key was meant to be, or null. Away from Convoy's own lines, a key with another name may be another
// program's.
const char* limit_meant_by(std::string_view key, std::string_view value, bool is_near_convoy) {
  const auto is_like = [&](const char* name) { return is_near_convoy ? is_slip_for(key, name) : folded(key) == name; };
  const std::string word = folded(value);
  const bool is_off = word == "none" || means_no(word);
  if (is_like("operations") && (is_off || word == "rsa")) return "operations";
  if ((is_like("operations") || is_near_convoy) && names_an_operation(word)) return "operations";
  return is_like("backend") && (is_off || word == "vector" || word == "cpu") ? "backend" : nullptr;
}

std::optional<std::string> stray_variable() {
  constexpr std::string_view kPrefix = "CONVOY_";
  for (char** entry = environ; entry && *entry; ++entry) {
    if (!std::string_view(*entry).starts_with(kPrefix)) continue;
    const std::string name(*entry, std::strcspn(*entry, "="));
    const auto is_its_variable = [&](const SettingDefinition& setting) { return variable_for(setting.name) == name; };
    const char* value = secure_getenv(name.c_str());
    if (!value || std::ranges::any_of(setting_definitions(), is_its_variable)) continue;
    const char* meant = limit_meant_by(name.substr(kPrefix.size()), value, true);
    if (meant && !override_of(meant)) return "the variable " + printable(name) + " is not a setting";
  }
  return std::nullopt;
}

// Each application may have its own.
std::set<std::string> sections_of_convoy(const ConfigurationFile::Sections& sections) {
  std::set<std::string> named;
  for (const auto& [section, pairs] : sections) {
    for (const auto& [key, value] : pairs) {
      if (key == "convoy") named.insert(value);
    }
  }
  return named;
}

bool is_setting(const std::string& key) {
  return std::ranges::any_of(setting_definitions(), [&](const SettingDefinition& each) { return key == each.name; });
}

}  // namespace

std::optional<std::string> stray_limit(const ConfigurationFile::Sections& sections, const std::string& path,
                                       const Configured& configured) {
  const std::set<std::string> own = sections_of_convoy(sections);
  for (const auto& [section, pairs] : sections) {
    const bool is_own = own.contains(section);
    const bool is_near = is_own || section == "default" || folded(section).find("convoy") != std::string::npos;
    for (const auto& [key, value] : pairs) {
      // To OpenSSL a semicolon is part of the key, but whoever put it there meant the line to have no effect.
      if (key.starts_with(';') || (is_own && is_setting(key))) continue;
      const char* meant = limit_meant_by(key, value, is_near);
      if (!meant || configured(meant) || override_of(meant)) continue;
      return printable(std::string(key).append(" in [").append(section).append("] of ").append(path)) +
             " is misspelt or misplaced";
    }
  }
  return stray_variable();
}

}  // namespace convoy::runtime
