// Loads the configuration as an application would, and sees who answers. The file's text serves to name the cause.
#include <openssl/conf.h>
#include <openssl/err.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "core/base/owned.h"
#include "provider/runtime/live/recorder.h"
#include "tools/doctor/doctor.h"
#include "tools/library.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

// The installed snippet, where one line that includes it would do: it fits the file, and its module is this one.
std::optional<std::string> inclusion_of_snippet(const Configuration& host) {
  if (host.application != "openssl_conf" || host.section != "openssl_init" || !host.properties.empty()) return {};
  std::error_code absent;
  const std::filesystem::path command = std::filesystem::read_symlink("/proc/self/exe", absent);
  const std::string snippet = (command.parent_path() / CONVOY_SNIPPET_FROM_COMMAND).lexically_normal();
  const auto pairs = runtime::ConfigurationFile(runtime::text_of_file(snippet)).pairs_in("convoy_sect");
  const bool names_this_module = std::ranges::any_of(pairs, [&](const auto& pair) {
    return pair.first == "module" && std::filesystem::equivalent(pair.second, module_path(), absent);
  });
  return names_this_module ? std::optional(".include " + as_value(snippet) + "\n") : std::nullopt;
}

Problem not_listed(const Configuration& host) {
  const std::string lines = inclusion_of_snippet(host).value_or(extension_of(host, module_path()));
  const std::string cure = "Try Convoy with `convoy run -- PROGRAM`, or add this at the end of the file:\n\n" +
                           lines.substr(0, lines.size() - 1);
  if (!host.exists) return {"not_configured", "there is no configuration file \"" + host.path + "\"", cure};
  if (!host.section) return {"not_configured", host.path + " has no " + host.application + " line", cure};
  return {"not_configured", "[" + *host.section + "] in " + host.path + " leads to no provider named convoy", cure};
}

// Where OpenSSL looks.
std::string module_file(const ProviderEntry& convoy) {
  std::string name = convoy.values.contains("module") ? convoy.values.at("module") : "convoy.so";
  return name.starts_with('/') ? name : modules_folder() + "/" + name;
}

Problem not_loaded(const ProviderEntry& convoy, const std::string& errors) {
  const std::string file = module_file(convoy);
  const std::string cure = "In [" + convoy.section + "], set module = " + as_value(module_path());
  if (access(file.c_str(), R_OK) != 0) return {"module_not_found", "the module " + file + " is not found", cure};
  return {"module_not_loaded", file + " did not load as a provider" + (errors.empty() ? "" : ": " + errors), cure};
}

Problem no_property_query(const Configuration& host) {
  const std::string line = "default_properties = " + as_value(extended_properties(host));
  const std::string cause = "there is no property query for Convoy, so OpenSSL may pass it over";
  if (!host.properties_section.empty()) {
    return {"no_property_query", cause, "In [" + host.properties_section + "], set " + line};
  }
  return {"no_property_query", cause,
          "In [" + host.section.value_or("") + "], name a section with alg_section, and in that one set " + line};
}

bool convoy_answers(OSSL_LIB_CTX* library) {
  const Owned<EVP_SIGNATURE> ecdsa(EVP_SIGNATURE_fetch(library, "ECDSA", nullptr));
  return ecdsa && OSSL_PROVIDER_get0_name(EVP_SIGNATURE_get0_provider(ecdsa.get())) == std::string_view("convoy");
}

// Takes Convoy's keys, a hash and random numbers, so it needs both providers.
bool signs_and_verifies(OSSL_LIB_CTX* library) {
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(library, nullptr, "EC", "P-256"));
  const Owned<EVP_MD_CTX> signer(EVP_MD_CTX_new()), verifier(EVP_MD_CTX_new());
  const unsigned char message[] = "doctor";
  unsigned char signature[80];
  std::size_t size = sizeof signature;
  return key && EVP_DigestSignInit_ex(signer.get(), nullptr, "SHA256", library, nullptr, key.get(), nullptr) == 1 &&
         EVP_DigestSign(signer.get(), signature, &size, message, sizeof message) == 1 &&
         EVP_DigestVerifyInit_ex(verifier.get(), nullptr, "SHA256", library, nullptr, key.get(), nullptr) == 1 &&
         EVP_DigestVerify(verifier.get(), signature, size, message, sizeof message) == 1;
}

// Null if OpenSSL rejects the file. Never freed: OpenSSL keeps some of what a configuration loads.
OSSL_LIB_CTX* library_of(const Configuration& host) {
  // The devices are tested apart, under a deadline, and this process's counters are nobody's statistics.
  setenv("CONVOY_BACKEND", "none", 1);
  setenv("CONVOY_STATS", "none", 1);
  setenv("CONVOY_LIVE_STATS", "none", 1);
  unsetenv(runtime::live::kRunVariable);
  OSSL_LIB_CTX* library = OSSL_LIB_CTX_new();
  return CONF_modules_load_file_ex(library, host.path.c_str(), host.application.c_str(), 0) > 0 ? library : nullptr;
}

std::vector<Problem> problems_in_loading(const Configuration& host, const ProviderEntry& convoy) {
  OSSL_LIB_CTX* library = library_of(host);
  if (!library) {
    return {{"rejected", "OpenSSL rejects " + host.path + ": " + openssl_errors(), "Fix what the error names"}};
  }

  // First, because looking a provider up by name changes their order too.
  std::vector<Problem> problems;
  if (const auto problem = lost_precedence(host, library)) problems.push_back(*problem);
  if (!OSSL_PROVIDER_available(library, "convoy")) problems.push_back(not_loaded(convoy, openssl_errors()));
  if (!host.activates("default")) {
    problems.push_back({"default_provider_missing",
                        "the default provider is missing: activating any other turns off its automatic loading",
                        "List `default` among the providers, and put activate = 1 in its section"});
  }
  if (!host.prefers_convoy()) problems.push_back(no_property_query(host));
  if (problems.empty() && !Owned<EVP_SIGNATURE>(EVP_SIGNATURE_fetch(library, "ECDSA", "provider=convoy,-fips"))) {
    problems.push_back({"other_provider_preferred",
                        "another provider manages this host's keys, so Convoy leaves them alone",
                        "If that provider need not come first, list it after the default one"});
  }
  if (problems.empty() && !(convoy_answers(library) && signs_and_verifies(library))) {
    problems.push_back({"query_excludes", "the query " + host.properties + " rules out Convoy or the default provider",
                        "Write ?provider=convoy with its question mark, and require nothing that those two lack"});
  }
  return problems;
}

std::vector<Problem> problems_in_reaching(const Configuration& host) {
  const ProviderEntry* convoy = host.provider("convoy");
  if (!convoy) return {not_listed(host)};
  if (convoy->is_activated()) return problems_in_loading(host, *convoy);
  return {{"not_activated", "Convoy is listed but not activated", "In [" + convoy->section + "], set activate = 1"}};
}

}  // namespace

void check_reach(const Configuration& host, Diagnosis& diagnosis) {
  // A policy that is only a preference, such as ?fips=yes, does not keep calls from Convoy.
  if (const auto conflict = policy_conflict(host)) {
    OSSL_LIB_CTX* library = host.activates("convoy") ? library_of(host) : nullptr;
    diagnosis.reaches_convoy = library && convoy_answers(library) && signs_and_verifies(library);
    return diagnosis.problems.push_back(*conflict);
  }
  const std::vector<Problem> problems = problems_in_reaching(host);
  diagnosis.reaches_convoy = problems.empty();
  diagnosis.problems.insert(diagnosis.problems.end(), problems.begin(), problems.end());
}

}  // namespace convoy::tools
