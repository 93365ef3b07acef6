#include "provider/runtime/fail_safe.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "core/base/cancellation.h"
#include "core/base/errors.h"
#include "provider/runtime/configuration_file.h"
#include "provider/runtime/process.h"
#include "provider/runtime/stray_limits.h"

namespace convoy::runtime {
namespace {

// OpenSSL does not tell a provider which file configures it, so this need not be that one.
struct ActiveFile {
  enum class Parse { kAlways, kIfItMayHoldALimit };

  explicit ActiveFile(Parse when = Parse::kAlways) {
    const ErrorsDropped dropped;
    try {
      if (when == Parse::kIfItMayHoldALimit && !may_hold_a_limit(path)) return;
      const std::string text = text_of_file(path);
      is_readable = !has_only_carriage_returns(text);
      const ConfigurationFile file(text);
      sections = file.sections();
      providers = file.providers("openssl_conf");
      convoy = convoy_entry(providers, sections);
    } catch (const std::runtime_error&) {
      is_readable = false;
    }
  }

  std::string path = active_configuration_path();
  bool is_readable = true;
  ConfigurationFile::Sections sections;
  std::vector<ProviderEntry> providers;
  ProviderEntry convoy;
};

BadSetting with_place(const BadSetting& problem, const Configured& configured, const ActiveFile& file) {
  if (problem.is_variable) return problem;
  const char* there = file.convoy.value_of(problem.key.c_str());
  const std::string place = there && std::strcmp(there, configured(problem.key.c_str())) == 0
                                ? "[" + file.convoy.section + "] of " + file.path
                                : "the configuration that the program loaded";
  return problem.with(". It is in " + place + ", so nothing is offloaded");
}

Settings unless_stray(Settings settings, const Configured& configured, const ActiveFile& file) {
  if (settings.engine.enabled_operations == 0) return settings;
  const std::optional<std::string> stray = stray_limit(file.sections, file.providers, file.path, configured);
  if (!stray) return settings;
  log_to_stderr(*stray + ", so nothing is offloaded. `convoy doctor` says how to fix it");
  return settings_that_offload_nothing(configured);
}

Settings settings_of(const ActiveFile& file) {
  const Configured configured = [&](const char* key) { return file.convoy.value_of(key); };
  try {
    if (file.is_readable) return unless_stray(read_settings(configured), configured, file);
    log_to_stderr("OpenSSL cannot read " + file.path + ", so nothing is offloaded. `convoy doctor` says why");
  } catch (const BadSetting& problem) {
    if (problem.is_variable) throw;
    log_to_stderr(with_place(problem, configured, file).what());
  }
  return settings_that_offload_nothing(configured);
}

// A program that loads the provider by name may give it none.
bool is_a_section(const Configured& configured) {
  return configured("module") || configured("activate") ||
         std::ranges::any_of(setting_definitions(), [&](const auto& setting) { return configured(setting.name); });
}

}  // namespace

void configure_for_provider(const Configured& configured) {
  const CancellationDeferred deferred;
  try {
    Settings given = read_settings(configured);  // A section may have nothing in it but a typo.
    if (!is_a_section(configured)) return configure_without_provider();
    const bool has_a_limit = configured("operations") || configured("backend");
    const ActiveFile file(has_a_limit ? ActiveFile::Parse::kAlways : ActiveFile::Parse::kIfItMayHoldALimit);
    configure(unless_stray(std::move(given), configured, file));
  } catch (const BadSetting& bare) {
    const BadSetting problem = with_place(bare, configured, ActiveFile());
    log_to_stderr(problem.what());
    if (!problem.is_variable) configure(settings_that_offload_nothing(configured));  // The API refuses a bad variable.
    throw BadSetting(problem);
  }
}

void configure_without_provider() {
  const CancellationDeferred deferred;
  configure(settings_of(ActiveFile()));
}

}  // namespace convoy::runtime
