// An openssl.cnf as OpenSSL parses it, and the providers that it lists. Reading it loads no module.
#pragma once

#include <openssl/conf.h>

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace convoy::runtime {

struct ProviderEntry {
  std::string name;
  std::string section;
  std::map<std::string, std::string> values;

  const char* value_of(const char* key) const;  // Or null.
  bool is_activated() const;
};

// The entry that takes effect, or null.
const ProviderEntry* find_provider(std::span<const ProviderEntry> providers, std::string_view name);

struct SyntaxError : std::runtime_error {
  SyntaxError(const char* reason, std::size_t bytes) : std::runtime_error(reason), bytes_read(bytes) {}

  std::size_t bytes_read;  // To the end of the line that is at fault, or that includes the file which is.
};

// The file that OPENSSL_CONF names, or else OpenSSL's own.
std::string active_configuration_path();

// Empty unless the path names a regular file. Throws std::system_error if that cannot be read.
std::string text_of_file(const std::string& path);

// OpenSSL takes such a text for one line, and passes over every setting in it without an error.
bool has_only_carriage_returns(std::string_view text);

class ConfigurationFile {
 public:
  using Pairs = std::vector<std::pair<std::string, std::string>>;
  using Sections = std::map<std::string, Pairs>;

  // Throws SyntaxError. What OpenSSL passes over, such as an `.include` of a missing file, is left on its error queue.
  explicit ConfigurationFile(std::string_view text);

  Sections sections() const;
  Pairs pairs_in(const std::string& section) const;

  // The section that an application's key names, such as openssl_conf.
  std::optional<std::string> section_of(const std::string& application) const;

  // The sections that configure one of OpenSSL's modules for an application, in the order in which it runs them.
  std::vector<std::string> sections_for(const std::string& application, std::string_view module) const;

  std::vector<ProviderEntry> providers(const std::string& application) const;

 private:
  std::unique_ptr<CONF, decltype(&NCONF_free)> parsed_;
};

// The entry that takes effect. Where Convoy is not listed, the section that `convoy run` or the snippet would give it.
ProviderEntry convoy_entry(std::span<const ProviderEntry> providers, const ConfigurationFile::Sections& sections);

}  // namespace convoy::runtime
