// Makes a Key, unless its numbers cannot be right. Each function throws std::invalid_argument with the cause.
#pragma once

#include "bindings/python/native/key.h"

namespace convoy::python {

Owned<BIGNUM> number_from(Bytes big_endian);

// Null if the key has no such parameter.
Owned<BIGNUM> number_of(const EVP_PKEY* key, const char* name);

// `point` is in either form of SEC 1. `scalar` is null for a public key.
Key p256_key(Bytes point, const BIGNUM* scalar);

Key rsa_key(Owned<EVP_PKEY> key);

}  // namespace convoy::python
