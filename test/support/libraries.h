// Library contexts with and without Convoy, and keys in them.
#pragma once

#include <string>

#include "core/base/owned.h"

namespace convoy::test {

// Configured by build/convoy.cnf, with settings from the environment.
OSSL_LIB_CTX* convoy_library();
Owned<OSSL_LIB_CTX> new_convoy_library();

// The default provider alone: the specification that Convoy is held to.
OSSL_LIB_CTX* reference_library();

// The same key in another library context.
Owned<EVP_PKEY> copy_key(OSSL_LIB_CTX* library, const EVP_PKEY* key, int selection = EVP_PKEY_KEYPAIR,
                         const char* query = nullptr);

// Changes an EC key.
void copy_point(EVP_PKEY* to, EVP_PKEY* from);

// Empties OpenSSL's error queue into text.
std::string take_errors();

}  // namespace convoy::test
