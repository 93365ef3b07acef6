#include "provider/keymgmt/rsa.h"

#include "provider/keymgmt/management.h"

namespace convoy::provider {

void add_rsa_key_management(AlgorithmList& list) {
  struct PssOnly;
  list.stand_in<KeyManagement<ManagedRsaKey>>("RSA");
  list.stand_in<KeyManagement<ManagedRsaKey, PssOnly>>("RSA-PSS");
}

}  // namespace convoy::provider
