// The three variants of ESTATE as EVP ciphers.
#pragma once

#include <openssl/core.h>

namespace convoy::provider {

// The list ends with a null entry.
const OSSL_ALGORITHM* estate_ciphers();

}  // namespace convoy::provider
