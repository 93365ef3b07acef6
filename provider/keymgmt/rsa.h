// RSA and RSA-PSS keys.
#pragma once

#include "core/rsa/lazy_key.h"
#include "provider/keymgmt/custom_methods.h"
#include "provider/keymgmt/key.h"
#include "provider/stand_ins.h"

namespace convoy::provider {

class ManagedRsaKey final : public Key, public rsa::LazyRsaKey {
 public:
  using Key::Key;

  static bool gets_custom_method() { return new_rsa_keys_get_a_custom_method(); }

  // Null if there is no key, or if only the default provider may use it.
  static const rsa::LazyRsaKey* from(const Key* key) {
    return key && !key->has_custom_method() ? static_cast<const ManagedRsaKey*>(key) : nullptr;
  }

 private:
  void forget_derived() override { forget(); }
  bool get_numbers(OSSL_PARAM* wanted) const override { return get(wanted); }
};

// Whether OpenSSL now picks our key management for them.
bool makes_rsa_keys(const Instance& instance);

void add_rsa_key_management(StandIns& stand_ins, const HostProvider& default_provider);

}  // namespace convoy::provider
