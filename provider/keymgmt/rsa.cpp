#include "provider/keymgmt/rsa.h"

#include <vector>

#include "provider/keymgmt/management.h"

namespace convoy::provider {
namespace {

// Where the default provider takes a low-level RSA object as it is, only it can call that object's RSA_METHOD. OpenSSL
// turns to it if we decline the key, but only if its key management is the preferred one. So ours yields on those
// versions. Their exports are wiped, and an RSA key never changes, so a copy does no harm there.
template <class Algorithm>
struct Management : KeyManagement<ManagedRsaKey, Algorithm> {
  using Base = KeyManagement<ManagedRsaKey, Algorithm>;

  static std::vector<OSSL_DISPATCH> entries() {
    std::vector<OSSL_DISPATCH> all = Base::entries();
    all.insert(all.begin(), Base::Import::filled_by(import));
    return all;
  }

  static int import(void* keydata, int selection, const OSSL_PARAM* parameters) {
    const Instance* instance = keydata ? static_cast<KeyHandle*>(keydata)->blank_in : nullptr;
    const bool is_low_level = (selection & OSSL_KEYMGMT_SELECT_DOMAIN_PARAMETERS) == 0;
    if (is_low_level && instance && instance->preference().is_for_convoy() && !makes_rsa_keys(*instance)) {
      return raise(Error::kBadKey, "this OpenSSL lets only the default provider use a low-level RSA key");
    }
    return Base::template change<typename Base::Import>(keydata, selection, parameters);
  }
};

struct RsaManagement : Management<RsaManagement> {};
struct PssManagement : Management<PssManagement> {};

}  // namespace

bool makes_rsa_keys(const Instance& instance) {
  return instance.preference().is_for_convoy(takes_low_level_keys(RsaManagement::theirs()));
}

void add_rsa_key_management(StandIns& stand_ins, const HostProvider& default_provider) {
  const OSSL_ALGORITHM* const rsa = default_provider.algorithm(OSSL_OP_KEYMGMT, "RSA");
  const std::string_view properties = rsa && takes_low_level_keys(Functions(rsa->implementation)) ? kYielding : "";
  stand_ins.add<RsaManagement>(OSSL_OP_KEYMGMT, rsa, properties);
  stand_ins.add<PssManagement>(OSSL_OP_KEYMGMT, default_provider.algorithm(OSSL_OP_KEYMGMT, "RSA-PSS"), properties);
}

}  // namespace convoy::provider
