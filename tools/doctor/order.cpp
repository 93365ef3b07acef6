// Finds a provider of keys, such as a TPM's, that the host put before the default provider and that has lost its place.
#include <openssl/evp.h>
#include <openssl/provider.h>

#include <algorithm>

#include "tools/doctor/doctor.h"

namespace convoy::tools {
namespace {

// Empty if there is none.
std::string maker_of_keys(OSSL_LIB_CTX* library, const char* type, const std::string& query) {
  EVP_KEYMGMT* management = EVP_KEYMGMT_fetch(library, type, query.c_str());
  std::string name = management ? OSSL_PROVIDER_get0_name(EVP_KEYMGMT_get0_provider(management)) : "";
  EVP_KEYMGMT_free(management);
  return name;
}

}  // namespace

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
