// Finds settings that Convoy would silently ignore. A provider can ask for a key, but cannot list those that are there.
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <numeric>

#include "tools/doctor/doctor.h"

namespace convoy::tools {
namespace {

using Names = std::vector<std::string>;

// Levenshtein's distance, ignoring case.
std::size_t edits_between(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const std::size_t replaced = diagonal + (std::tolower(letter) != std::tolower(to[i]));
      diagonal = row[i + 1];
      row[i + 1] = std::min({replaced, row[i] + 1, row[i + 1] + 1});
    }
  }
  return row.back();
}

std::optional<std::string> lookalike(const std::string& word, const Names& known) {
  const auto edits = [&](const std::string& name) { return edits_between(word, name); };
  const std::string& nearest = *std::ranges::min_element(known, {}, edits);
  return edits(nearest) <= 2 || nearest.starts_with(word + "_") ? std::optional(nearest) : std::nullopt;
}

void check_keys(const ProviderEntry& convoy, Diagnosis& diagnosis) {
  Names known = {"module", "activate", "identity", "soft_load"};
  std::string listed;
  for (const auto& setting : runtime::setting_definitions()) {
    known.emplace_back(setting.name);
    listed.append(listed.empty() ? "" : ", ").append(setting.name);
  }
  for (const auto& [key, value] : convoy.values) {
    if (std::ranges::count(known, key) > 0) continue;
    const auto meant = lookalike(key, known);
    diagnosis.problems.push_back({"misspelt_setting", key + " in [" + convoy.section + "] is not a setting",
                                  meant ? "Did you mean " + *meant + "?" : "Remove it. The settings are " + listed});
  }
}

// Other variables share the prefix, so only near misses count.
void check_variables(Diagnosis& diagnosis) {
  Names known;
  for (const auto& setting : runtime::setting_definitions()) known.push_back(runtime::variable_for(setting.name));
  for (char** entry = environ; *entry; ++entry) {
    const std::string variable(*entry, std::strcspn(*entry, "="));
    const auto meant = lookalike(variable, known);
    if (!meant || meant == variable || variable == "CONVOY") continue;
    diagnosis.problems.push_back(
        {"misspelt_setting", "the variable " + variable + " is not a setting", "Did you mean " + *meant + "?"});
  }
}

}  // namespace

void check_spelling(const Configuration& host, Diagnosis& diagnosis) {
  if (const ProviderEntry* convoy = host.provider("convoy")) check_keys(*convoy, diagnosis);
  check_variables(diagnosis);
}

}  // namespace convoy::tools
