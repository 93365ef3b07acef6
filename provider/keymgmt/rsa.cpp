#include "provider/keymgmt/rsa.h"

#include "provider/keymgmt/management.h"

namespace convoy::provider {
namespace {

struct RsaManagement : KeyManagement<ManagedRsaKey, RsaManagement> {};
struct PssManagement : KeyManagement<ManagedRsaKey, PssManagement> {};

// EVP_PKEY_parameters_eq cannot compare RSA keys of two providers, so they are best all left with the host's. A query
// does that by preferring `no` for both of these: it takes two preferences to outweigh ?provider=convoy.
constexpr std::string_view kMakesKeys = ",convoy.rsa_keygen=yes,convoy.rsa_import=yes";

}  // namespace

void add_rsa_key_management(StandIns& stand_ins, const HostProvider& default_provider) {
  stand_ins.add<RsaManagement>(OSSL_OP_KEYMGMT, default_provider.algorithm(OSSL_OP_KEYMGMT, "RSA"), kMakesKeys);
  stand_ins.add<PssManagement>(OSSL_OP_KEYMGMT, default_provider.algorithm(OSSL_OP_KEYMGMT, "RSA-PSS"), kMakesKeys);
}

}  // namespace convoy::provider
