// What the active openssl.cnf says about providers and properties. Reading it loads no module.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "provider/runtime/configuration_file.h"
#include "provider/runtime/settings.h"

namespace convoy::tools {

using runtime::ProviderEntry;

struct Configuration {
  // The file that OPENSSL_CONF names, or else OpenSSL's own. `application` is the key that names the program's
  // section. A missing file reads as an empty one, as it does to OpenSSL. Throws if the file cannot be parsed.
  static Configuration active(const std::string& application);
  static Configuration read(const std::string& path, const std::string& application);

  // The entry that takes effect, or null.
  const ProviderEntry* provider(std::string_view name) const;
  bool activates(std::string_view name) const;

  // Where Convoy is not listed, the section that `run` or the snippet would give it.
  ProviderEntry convoy_entry() const;

  // The clause of `properties` that is about this property, in lower case and without spaces or quotes.
  std::optional<std::string> clause_on(std::string_view property) const;
  bool prefers_convoy() const;
  bool asks_for_fips() const;

  // Convoy's, with the environment's overrides. Throws runtime::BadSetting.
  runtime::Settings settings() const;

  std::string path;
  std::string application;
  bool exists = false;
  std::optional<std::string> section;  // The one that `application` names.
  std::vector<ProviderEntry> providers;
  std::string properties;          // The default_properties that take effect,
  std::string properties_section;  // and where they are set.
  bool has_fips_mode = false;
  runtime::ConfigurationFile::Sections sections;
  std::vector<std::string> skipped_includes;  // OpenSSL goes on without a file that it cannot open. Each says why.
};

}  // namespace convoy::tools
