#include "runtime/fail_safe.h"

#include <cstdio>
#include <cstring>
#include <optional>

#include "base/errors.h"
#include "runtime/configuration_file.h"
#include "runtime/process.h"

namespace convoy::runtime {
namespace {

void warn(const std::string& problem) { std::fputs(("convoy: " + problem + "\n").c_str(), stderr); }

// Throws std::runtime_error if the file cannot be read or parsed.
std::optional<ProviderEntry> entry_in(const std::string& path) {
  const ErrorsDropped dropped;
  const std::vector<ProviderEntry> providers = ConfigurationFile(text_of_file(path)).providers("openssl_conf");
  const ProviderEntry* convoy = find_provider(providers, "convoy");
  return convoy ? std::optional(*convoy) : std::nullopt;
}

// OpenSSL does not tell a provider which file configures it, so this sees whether the active one has that line.
std::string place_of(const char* key, const char* value) {
  try {
    const std::string path = active_configuration_path();
    const std::optional<ProviderEntry> entry = entry_in(path);
    const char* there = entry ? entry->value_of(key) : nullptr;
    if (there && std::strcmp(there, value) == 0) return "[" + entry->section + "] of " + path;
  } catch (const std::runtime_error&) {
    // Then it is not the one.
  }
  return "the configuration that the program loaded";
}

BadSetting with_place(const BadSetting& problem, const Configured& configured) {
  if (problem.is_variable) return problem;
  const char* key = problem.key.c_str();
  return problem.with(". It is in " + place_of(key, configured(key)) + ", so nothing is offloaded");
}

}  // namespace

void configure_for_provider(const Configured& configured) {
  try {
    configure(read_settings(configured));
  } catch (const BadSetting& bare) {
    const BadSetting problem = with_place(bare, configured);
    warn(problem.what());
    if (!problem.is_variable) configure(settings_that_offload_nothing(configured));  // The API refuses a bad variable.
    throw BadSetting(problem);
  }
}

Settings settings_without_provider() {
  std::optional<ProviderEntry> entry;
  const Configured configured = [&](const char* key) { return entry ? entry->value_of(key) : nullptr; };
  const std::string path = active_configuration_path();
  try {
    entry = entry_in(path);
    return read_settings(configured);
  } catch (const BadSetting& problem) {
    if (problem.is_variable) throw;
    warn(with_place(problem, configured).what());
  } catch (const std::runtime_error&) {
    warn("OpenSSL cannot read " + path + ", so nothing is offloaded. `convoy doctor` says why");
  }
  return settings_that_offload_nothing(configured);
}

}  // namespace convoy::runtime
