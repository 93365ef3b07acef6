// The paddings of PKCS#1 v1.5 (RFC 8017, 7.2 and 9.2).
#pragma once

#include "core/rsa/hash.h"
#include "core/rsa/padding.h"

namespace convoy::rsa {

// For input of any length, which is signed as it is.
std::shared_ptr<const SignaturePadding> pkcs1_signature_padding();

// Null for a hash function whose identifier OpenSSL's versions do not agree on, or do not know.
std::shared_ptr<const SignaturePadding> pkcs1_signature_padding(const Hash& hash);

// It cannot unpad. The default provider's defences against padding oracles differ by version, and are not imitated.
std::shared_ptr<const EncryptionPadding> pkcs1_encryption_padding(OSSL_LIB_CTX* library);

}  // namespace convoy::rsa
