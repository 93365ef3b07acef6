#include "tools/extension.h"

#include <algorithm>
#include <cctype>

namespace convoy::tools {
namespace {

// A heading takes no quotes.
std::string heading(std::string_view section) {
  std::string text = "[";
  for (const char letter : section) {
    if (!std::isalnum(static_cast<unsigned char>(letter)) && letter != '_') text += '\\';
    text += letter;
  }
  return text + "]\n";
}

// The host's own, if it has one. Repeating it moves it down, so that its providers are loaded after Convoy and keep
// their order.
std::string providers_line(const Configuration& host) {
  const auto pairs = host.sections.find(host.section.value_or(""));
  if (pairs == host.sections.end()) return "";
  for (const auto& [key, value] : pairs->second) {
    if (key == "providers") return "providers = " + as_value(value) + "\n";
  }
  return "";
}

// OpenSSL refuses a query that names a property twice.
std::string missing_preference(const Configuration& host) {
  return host.clause_on("convoy.rsa_keygen") || host.clause_on("convoy.rsa_import") ? "?provider=convoy" : kPreference;
}

}  // namespace

std::optional<Problem> policy_conflict(const Configuration& host) {
  if (host.asks_for_fips()) {
    return Problem{"fips",
                   host.path + " asks for FIPS algorithms (fips=yes). Convoy is not validated, and never claims to be",
                   "Leave Convoy off wherever FIPS is required"};
  }
  if (const auto clause = host.clause_on("provider"); clause && !host.prefers_convoy()) {
    return Problem{"other_provider_preferred",
                   "default_properties in [" + host.properties_section + "] has " + *clause +
                       ", and a query can name a provider only once",
                   "If that policy can go, replace the clause with " + missing_preference(host)};
  }
  const auto is_another = [](const ProviderEntry& entry) { return entry.is_activated() && entry.name != "convoy"; };
  if (!host.activates("default") && std::ranges::any_of(host.providers, is_another)) {
    return Problem{"default_provider_missing",
                   host.path + " activates other providers and leaves out the default one, which Convoy needs",
                   "If its algorithms are allowed here, list `default` among the providers, with activate = 1"};
  }
  return std::nullopt;
}

// A suffix makes OpenSSL run a module once more, so no section of the host's is replaced.
std::string extension_of(const Configuration& host, const std::string& module) {
  const ProviderEntry* listed = host.provider("convoy");
  const std::string settings = listed ? listed->section : "convoy_sect";
  std::string text = host.section ? "" : "[default]\n" + host.application + " = convoy_init\n";
  text += heading(host.section.value_or("convoy_init"));
  text += "providers.convoy = convoy_providers\n" + providers_line(host);
  text += "providers.convoy_default = convoy_needs\nalg_section.convoy = convoy_algorithms\n";
  text += "[convoy_providers]\nconvoy = " + as_value(settings) + "\n[convoy_needs]\ndefault = convoy_default\n";
  text += heading(settings) + "module = " + as_value(module) + "\nactivate = 1\n";
  text += "[convoy_default]\nactivate = 1\n";
  return text + "[convoy_algorithms]\ndefault_properties = " + as_value(extended_properties(host)) + "\n";
}

std::string extended_properties(const Configuration& host) {
  if (host.prefers_convoy()) return host.properties;
  return host.properties + (host.properties.empty() ? "" : ",") + missing_preference(host);
}

std::string as_value(std::string_view text) {
  std::string value = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') value += '\\';
    value += letter == '\n' ? std::string(R"("\n")") : std::string(1, letter);  // \n counts only outside quotes.
  }
  return value + '"';
}

}  // namespace convoy::tools
