// Keys that compute through an ENGINE, an RSA_METHOD or an EC_KEY_METHOD of the host's, as smart cards' keys do. Only
// the default provider can call those, and Convoy must not go round them.
#pragma once

#include "provider/dispatch.h"

namespace convoy::provider {

// Whether the host has made one the default for new keys. Both are false if the host exports no libcrypto.
bool new_ec_keys_get_a_custom_method();
bool new_rsa_keys_get_a_custom_method();

// Before version 4.0, a low-level RSA or EC_KEY object with a method of its own reaches no provider. Since then OpenSSL
// hands it to the default provider as it is, but gives any other provider only its numbers, and no sign of the method.
inline bool takes_low_level_keys(const Functions& default_management) {
  return default_management.get<CONVOY_SLOT(KEYMGMT_NEW_EX, keymgmt_new_ex)>() != nullptr;
}

// Whether the program, or a library that it has loaded by now, is linked against EC_KEY_METHOD_new.
bool host_can_make_ec_methods();

}  // namespace convoy::provider
