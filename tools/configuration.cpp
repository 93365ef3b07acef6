#include "tools/configuration.h"

#include <openssl/err.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <stdexcept>

#include "provider/runtime/values.h"
#include "tools/syntax_error.h"

namespace convoy::tools {
namespace {

// Empties OpenSSL's error queue, where such a file leaves "calling stat(PATH)" or "calling fopen(PATH, r)".
std::vector<std::string> take_skipped_includes() {
  std::vector<std::string> skipped;
  const char* detail = nullptr;
  while (const unsigned long code = ERR_get_error_all(nullptr, nullptr, nullptr, &detail, nullptr)) {
    std::string_view path = detail;
    if (!ERR_SYSTEM_ERROR(code) || !path.ends_with(')')) continue;
    path.remove_suffix(path.ends_with(", r)") ? 4 : 1);
    path.remove_prefix(path.find('(') + 1);
    skipped.push_back(std::string(path) + ": " + std::strerror(ERR_GET_REASON(code)));
  }
  return skipped;
}

runtime::ConfigurationFile parse(const std::string& path) {
  const std::string text = runtime::text_of_file(path);
  if (runtime::has_only_carriage_returns(text)) {
    throw std::runtime_error("OpenSSL reads " + path +
                             " as one line, because its lines end in a carriage return alone");
  }
  try {
    return runtime::ConfigurationFile(text);
  } catch (const runtime::SyntaxError&) {
    throw std::runtime_error("OpenSSL cannot read " + describe_syntax_error(path));
  }
}

void read_properties(const runtime::ConfigurationFile& file, Configuration& configuration) {
  for (const std::string& section : file.sections_for(configuration.application, "alg_section")) {
    for (const auto& [key, value] : file.pairs_in(section)) {
      if (key == "fips_mode") configuration.has_fips_mode = !runtime::means_no(runtime::folded(value));
      if (key != "default_properties") continue;
      configuration.properties = value;
      configuration.properties_section = section;
    }
  }
}

}  // namespace

Configuration Configuration::active(const std::string& application) {
  const std::string path = runtime::active_configuration_path();
  return read(path.empty() ? path : std::filesystem::absolute(path).native(), application);
}

Configuration Configuration::read(const std::string& path, const std::string& application) {
  Configuration configuration{path, application, std::filesystem::exists(path)};
  if (!configuration.exists) return configuration;
  if (std::filesystem::is_directory(path)) throw std::runtime_error(path + " is a folder, not a configuration file");

  const runtime::ConfigurationFile file = parse(path);
  configuration.skipped_includes = take_skipped_includes();
  configuration.section = file.section_of(application);
  configuration.providers = file.providers(application);
  configuration.sections = file.sections();
  read_properties(file, configuration);
  return configuration;
}

const ProviderEntry* Configuration::provider(std::string_view name) const {
  return runtime::find_provider(providers, name);
}

ProviderEntry Configuration::convoy_entry() const { return runtime::convoy_entry(providers, sections); }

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
  const ProviderEntry convoy = convoy_entry();
  try {
    return runtime::read_settings([&](const char* key) { return convoy.value_of(key); });
  } catch (const runtime::BadSetting& problem) {
    if (problem.is_variable) throw;
    throw problem.with(". It is in [" + convoy.section + "] of " + path);
  }
}

}  // namespace convoy::tools
