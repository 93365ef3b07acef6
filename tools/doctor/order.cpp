// Finds a provider of keys, such as a TPM's, that the default provider comes before, and so makes software keys for.
#include <openssl/evp.h>
#include <openssl/provider.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "provider/runtime/printable.h"
#include "tools/doctor/doctor.h"
#include "tools/library.h"
#include "tools/text.h"

namespace convoy::tools {
namespace {

// Empty if there is none.
std::string maker_of_keys(OSSL_LIB_CTX* library, const char* type, const std::string& query) {
  EVP_KEYMGMT* management = EVP_KEYMGMT_fetch(library, type, query.c_str());
  std::string name = management ? OSSL_PROVIDER_get0_name(EVP_KEYMGMT_get0_provider(management)) : "";
  EVP_KEYMGMT_free(management);
  return name;
}

// By their names, since loading one would open its device.
std::set<std::string> installed_hardware_providers() {
  std::set<std::string> names;
  std::error_code absent;
  for (const std::filesystem::path& module : std::filesystem::directory_iterator(modules_folder(), absent)) {
    const std::string name = module.stem();
    const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
    if (module.extension() == ".so" && (has("tpm") || has("pkcs11") || has("hsm"))) names.insert(name);
  }
  return names;
}

bool is_listed_before_default(const Configuration& host, const std::string& name) {
  for (const ProviderEntry& entry : host.providers) {
    if (!entry.is_activated()) continue;
    if (entry.name == "default") break;
    const char* module = entry.value_of("module");
    if (entry.name == name || (module && std::filesystem::path(module).stem() == name)) return true;
  }
  return false;
}

}  // namespace

// Convoy needs the default provider, and a file that activates that loads it before any that a command's options name.
void note_hardware_providers(const Configuration& host, Diagnosis& diagnosis) {
  for (const std::string& name : installed_hardware_providers()) {
    if (is_listed_before_default(host, name)) continue;
    const std::string shown = runtime::printable(name);
    diagnosis.notes.push_back(
        formatted("the provider %s is installed, but is not activated before the default one. With Convoy on, `openssl "
                  "genpkey -provider %s` therefore makes a software key, without a warning. Add `-propquery "
                  "'?provider=%s'` to such commands, or list that provider first in openssl.cnf",
                  shown.c_str(), shown.c_str(), shown.c_str()));
  }
}

// Each load makes OpenSSL sort the earlier providers by name. So the default provider yields to "tpm2" only while it is
// the last one loaded, and loading Convoy after it ends that.
std::optional<Problem> lost_precedence(const Configuration& host, OSSL_LIB_CTX* library) {
  std::vector<std::string> order;
  for (const ProviderEntry& entry : host.providers) {
    if (entry.is_activated() && entry.name != "convoy" && !std::ranges::count(order, entry.name))
      order.push_back(entry.name);
  }
  if (order.empty() || order.back() != "default") return std::nullopt;
  order.pop_back();
  for (const std::string& name : order) {
    for (const char* type : {"EC", "RSA"}) {
      const std::string maker = maker_of_keys(library, type, "");
      if (maker_of_keys(library, type, "provider=" + name) != name || (maker != "default" && maker != "convoy"))
        continue;
      return Problem{
          "provider_order",
          name + " made this host's " + type + " keys, but loading Convoy last has put the default provider before it",
          "List convoy before the other providers, or use the snippet that comes with Convoy"};
    }
  }
  return std::nullopt;
}

}  // namespace convoy::tools
