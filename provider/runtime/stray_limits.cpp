#include "provider/runtime/stray_limits.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <set>

#include "provider/runtime/printable.h"
#include "provider/runtime/values.h"

namespace convoy::runtime {
namespace {

using Sections = ConfigurationFile::Sections;

bool is_operation(const std::string& word) { return std::ranges::count(kOperationNames, word) > 0; }

// The setting that a line near Convoy's own was meant to be, or null.
const char* limit_meant_by(std::string_view key, std::string_view value) {
  const std::string word = folded(value);
  if (std::ranges::any_of(words_of(word), is_operation)) return "operations";
  const auto is_off = [&] { return word == "none" || means_no(word); };
  if (is_typo_for(key, "operations") && (is_off() || word == "rsa")) return "operations";
  return is_typo_for(key, "backend") && (is_off() || word == "vector" || word == "cpu") ? "backend" : nullptr;
}

// The same for a line that may be another program's, so its value must name an operation. Under any other key, that
// must be a name with two parts: `estate` is also a plain word. Most lines of a file come here, and are dismissed
// unfolded.
const char* limit_meant_elsewhere(std::string_view key, std::string_view value) {
  const auto has_two_parts = [](std::string_view text) {
    return text.find('_') != text.npos || text.find('-') != text.npos;
  };
  const bool has_the_key = is_typo_for(key, "operations");
  if (!has_the_key && !has_two_parts(value)) return nullptr;
  const auto counts = [&](const std::string& word) {
    return is_operation(word) && (has_the_key || has_two_parts(word));
  };
  return std::ranges::any_of(words_of(folded(value)), counts) ? "operations" : nullptr;
}

std::optional<std::string> stray_variable() {
  constexpr std::string_view kPrefix = "CONVOY_";
  for (char** entry = environ; entry && *entry; ++entry) {
    if (!std::string_view(*entry).starts_with(kPrefix)) continue;
    const std::string name(*entry, std::strcspn(*entry, "="));
    const auto is_its_variable = [&](const SettingDefinition& setting) { return variable_for(setting.name) == name; };
    const char* value = secure_getenv(name.c_str());
    if (!value || std::ranges::any_of(setting_definitions(), is_its_variable)) continue;
    const char* meant = limit_meant_by(name.substr(kPrefix.size()), value);
    if (meant && !override_of(meant)) return "the variable " + printable(name) + " is not a setting";
  }
  return std::nullopt;
}

// The sections that lead to Convoy. Each application may have its own.
struct Surroundings {
  Surroundings(const Sections& sections, std::span<const ProviderEntry> providers) {
    for (const auto& [section, pairs] : sections) {
      for (const auto& [key, value] : pairs) {
        if (key == "default_properties" && value.find("convoy") != std::string::npos) near.insert(section);
        if (key != "convoy") continue;
        own.insert(value);
        near.insert({section, value});
      }
    }
    for (const auto& [section, pairs] : sections) {
      const auto leads_there = [&](const auto& pair) {
        return pair.first.starts_with("providers") && near.contains(pair.second);
      };
      if (std::ranges::any_of(pairs, leads_there) || is_named_like_ours(section)) near.insert(section);
    }
    // The default provider is listed beside Convoy, and has no settings of its own.
    for (const ProviderEntry& entry : providers) {
      if (entry.name == "default" || entry.name == "convoy") near.insert(entry.section);
    }
  }

  bool is_named_like_ours(const std::string& section) const {
    const auto is_meant = [&](std::string_view name) { return is_typo_for(section, name); };
    const bool is_convoy_but_for_a_letter = is_meant("convoy") && edits_between(section, "convoy") < 2;
    return folded(section).find("convoy") != std::string::npos || is_convoy_but_for_a_letter ||
           is_meant("convoy_sect") || std::ranges::any_of(own, is_meant);
  }

  std::set<std::string> own;  // Those that hold its settings.
  std::set<std::string> near = {"default"};
};

bool is_setting(const std::string& key) {
  return std::ranges::any_of(setting_definitions(), [&](const SettingDefinition& each) { return key == each.name; });
}

// Whatever only OpenSSL's parser can judge counts as a limit: a continued line, the value of a variable from the
// environment, and the `.include` of anything but a file by its full path.
bool may_hold_a_limit(const std::string& path, int levels_left) {
  const std::string text = levels_left > 0 ? text_of_file(path) : "";
  std::string lines;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    if (start == end || text[start] == '#') continue;
    const std::string_view line = trimmed(std::string_view(text).substr(start, end - start));
    const auto ends_the_name = [](char letter) { return letter == ' ' || letter == '\t' || letter == '='; };
    const std::string_view name(line.begin(), std::ranges::find_if(line, ends_the_name));
    const std::string_view key = name.substr(name.rfind(':') + 1);  // It may follow a section's name and "::".
    if (line.ends_with('\\') || is_typo_for(key, "operations") || is_typo_for(key, "backend")) return true;
    if (key.starts_with(".include")) {
      const std::string included(trimmed({std::find_if_not(name.end(), line.end(), ends_the_name), line.end()}));
      if (!included.starts_with('/') || may_hold_a_limit(included, levels_left - 1)) return true;
    }
    lines += line;
  }
  const auto has = [words = folded(lines)](std::string_view word) {
    return memmem(words.data(), words.size(), word.data(), word.size()) != nullptr;
  };
  return text.empty() || has("env::") || std::ranges::any_of(kOperationNames, std::cref(has));
}

}  // namespace

bool may_hold_a_limit(const std::string& path) {
  constexpr int kMostLevels = 4;
  return may_hold_a_limit(path, kMostLevels);
}

std::optional<std::string> stray_limit(const Sections& sections, std::span<const ProviderEntry> providers,
                                       const std::string& path, const Configured& configured) {
  const Surroundings surroundings(sections, providers);
  for (const auto& [section, pairs] : sections) {
    const bool is_own = surroundings.own.contains(section);
    const bool is_near = surroundings.near.contains(section);
    for (const auto& [key, value] : pairs) {
      // To OpenSSL a semicolon is part of the key, but whoever put it there meant the line to have no effect.
      if (key.starts_with(';') || (is_own && is_setting(key))) continue;
      const char* meant = is_near ? limit_meant_by(key, value) : limit_meant_elsewhere(key, value);
      if (!meant || configured(meant) || override_of(meant)) continue;
      return printable(std::string(key).append(" in [").append(section).append("] of ").append(path)) +
             " is misspelt or misplaced";
    }
  }
  return stray_variable();
}

}  // namespace convoy::runtime
