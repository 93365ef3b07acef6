#include "tools/configuration.h"

#include <openssl/conf.h>
#include <openssl/err.h>
#include <openssl/opensslv.h>
#include <strings.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "tools/text.h"

namespace convoy::tools {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

Pairs pairs_in(const CONF* file, const std::string& section) {
  Pairs pairs;
  const STACK_OF(CONF_VALUE)* values = NCONF_get_section(file, section.c_str());
  for (int i = 0; i < sk_CONF_VALUE_num(values); ++i) {
    const CONF_VALUE* pair = sk_CONF_VALUE_value(values, i);
    pairs.emplace_back(pair->name, pair->value);
  }
  return pairs;
}

// OpenSSL lets a key repeat by ignoring a prefix, as in `1.module`, and a module by ignoring a suffix.
std::string without_prefix(const std::string& key) { return key.substr(key.find('.') + 1); }
std::string without_suffix(const std::string& module) { return module.substr(0, module.rfind('.')); }

bool means_no(const std::string& value) {
  constexpr const char* kWords[] = {"0", "n", "no", "off", "false"};
  return std::ranges::any_of(kWords, [&](const char* word) { return strcasecmp(value.c_str(), word) == 0; });
}

ProviderEntry read_provider(const CONF* file, const std::string& key, const std::string& section) {
  ProviderEntry entry{without_prefix(key), section};
  for (const auto& [name, value] : pairs_in(file, section)) {
    if (without_prefix(name) == "identity") entry.name = value;
    const bool is_for_openssl = without_prefix(name) == "module" || without_prefix(name) == "activate";
    entry.values[is_for_openssl ? without_prefix(name) : name] = value;
  }
  return entry;
}

void read_modules(const CONF* file, const std::string& modules, Configuration& configuration) {
  for (const auto& [module, section] : pairs_in(file, modules)) {
    for (const auto& [key, value] : pairs_in(file, section)) {
      if (without_suffix(module) == "providers") configuration.providers.push_back(read_provider(file, key, value));
      if (without_suffix(module) != "alg_section") continue;
      if (key == "fips_mode") configuration.has_fips_mode = !means_no(value);
      if (key != "default_properties") continue;
      configuration.properties = value;
      configuration.properties_section = section;
    }
  }
}

}  // namespace

// Before OpenSSL 3.3, any value activates.
bool ProviderEntry::is_activated() const {
  const auto found = values.find("activate");
  return found != values.end() && !(OPENSSL_VERSION_PREREQ(3, 3) && means_no(found->second));
}

Configuration Configuration::active(const std::string& application) {
  char* named = CONF_get1_default_config_file();
  const std::string path = named ? named : "";
  OPENSSL_free(named);
  return read(path.empty() ? path : std::filesystem::absolute(path).native(), application);
}

Configuration Configuration::read(const std::string& path, const std::string& application) {
  Configuration configuration{path, application, std::filesystem::exists(path)};
  if (!configuration.exists) return configuration;
  if (std::filesystem::is_directory(path)) throw std::runtime_error(path + " is a folder, not a configuration file");

  const std::unique_ptr<CONF, decltype(&NCONF_free)> file(NCONF_new(nullptr), NCONF_free);
  if (NCONF_load(file.get(), path.c_str(), nullptr) <= 0) {
    throw std::runtime_error("OpenSSL cannot read " + path + ": " + openssl_errors());
  }
  if (const char* section = NCONF_get_string(file.get(), nullptr, application.c_str())) {
    configuration.section = section;
    read_modules(file.get(), section, configuration);
  }
  ERR_clear_error();
  return configuration;
}

const ProviderEntry* Configuration::provider(std::string_view name) const {
  const ProviderEntry* dormant = nullptr;
  for (const ProviderEntry& entry : providers) {
    if (entry.name != name) continue;
    if (entry.is_activated()) return &entry;
    if (!dormant) dormant = &entry;
  }
  return dormant;
}

bool Configuration::activates(std::string_view name) const { return provider(name) && provider(name)->is_activated(); }

std::optional<std::string> Configuration::clause_on(std::string_view property) const {
  std::istringstream clauses(properties);
  for (std::string clause; std::getline(clauses, clause, ',');) {
    std::erase_if(clause, [](unsigned char letter) { return std::isspace(letter) || letter == '"' || letter == '\''; });
    std::ranges::transform(clause, clause.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const std::size_t name = clause.starts_with('?') || clause.starts_with('-') ? 1 : 0;
    if (clause.substr(name, clause.find_first_of("!=") - name) == property) return clause;
  }
  return std::nullopt;
}

bool Configuration::prefers_convoy() const { return clause_on("provider").value_or("").ends_with("provider=convoy"); }

bool Configuration::asks_for_fips() const {
  const std::string clause = clause_on("fips").value_or("-fips");
  return has_fips_mode || !(clause == "-fips" || clause.ends_with("fips=no") || clause.ends_with("fips!=yes"));
}

runtime::Settings Configuration::settings() const {
  const ProviderEntry* convoy = provider("convoy");
  return runtime::read_settings([&](const char* name) {
    return convoy && convoy->values.contains(name) ? convoy->values.at(name).c_str() : nullptr;
  });
}

}  // namespace convoy::tools
