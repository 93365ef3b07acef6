// RSA and RSA-PSS keys.
#pragma once

#include "core/rsa/lazy_key.h"
#include "provider/keymgmt/key.h"
#include "provider/stand_ins.h"

namespace convoy::provider {

class ManagedRsaKey final : public Key, public rsa::LazyRsaKey {
 public:
  using Key::Key;

  // Takes null.
  static const rsa::LazyRsaKey* from(const Key* key) { return static_cast<const ManagedRsaKey*>(key); }

  void changed() override { forget(); }

 private:
  bool get_numbers(OSSL_PARAM* wanted) const override { return get(wanted); }
};

void add_rsa_key_management(StandIns& stand_ins, const HostProvider& default_provider);

}  // namespace convoy::provider
