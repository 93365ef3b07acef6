#include "provider/keymgmt/rsa.h"

#include <openssl/core_names.h>

#include "provider/keymgmt/management.h"

namespace convoy::provider {
namespace {

struct RsaManagement : KeyManagement<ManagedRsaKey, RsaManagement> {};
struct PssManagement : KeyManagement<ManagedRsaKey, PssManagement> {};

// EVP_PKEY_parameters_eq cannot compare RSA keys of two providers, so they are best all left with the host's. A query
// does that by preferring `no` for both of these: it takes two preferences to outweigh ?provider=convoy.
constexpr std::string_view kMakesKeys = ",convoy.rsa_keygen=yes,convoy.rsa_import=yes";

// OpenSSL 3.0.0 fails an operation unless its provider is also the one that the query prefers for keys.
bool can_leave_keys_with(const HostProvider& default_provider) {
  const char* version = "";
  OSSL_PARAM wanted[] = {OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_VERSION, static_cast<void*>(&version), 0), OSSL_PARAM_END};
  CONVOY_SLOT(PROVIDER_GET_PARAMS, provider_get_params)::in(default_provider.functions)(default_provider.context,
                                                                                        wanted);
  return version != std::string_view("3.0.0");
}

}  // namespace

void add_rsa_key_management(StandIns& stand_ins, const HostProvider& default_provider) {
  const std::string_view properties = can_leave_keys_with(default_provider) ? kMakesKeys : "";
  stand_ins.add<RsaManagement>(OSSL_OP_KEYMGMT, default_provider.algorithm(OSSL_OP_KEYMGMT, "RSA"), properties);
  stand_ins.add<PssManagement>(OSSL_OP_KEYMGMT, default_provider.algorithm(OSSL_OP_KEYMGMT, "RSA-PSS"), properties);
}

}  // namespace convoy::provider
