// ESTATE's keys as EVP_SKEY objects, which OpenSSL 3.5 introduced. A cipher takes one only from its own provider.
#pragma once

#include <openssl/core.h>

namespace convoy::provider {

// One entry under each cipher's name, and then a null one.
const OSSL_ALGORITHM* estate_key_management();

}  // namespace convoy::provider
