// The OAEP encryption padding (RFC 8017, 7.1).
#pragma once

#include "core/rsa/hash.h"
#include "core/rsa/padding.h"

namespace convoy::rsa {

// Null if the label cannot be hashed.
std::shared_ptr<const EncryptionPadding> oaep_padding(const Hash& hash, const Hash& mask_hash, Bytes label,
                                                      OSSL_LIB_CTX* library);

}  // namespace convoy::rsa
