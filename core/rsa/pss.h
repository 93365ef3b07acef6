// The PSS signature padding (RFC 8017, 9.1).
#pragma once

#include "core/rsa/hash.h"
#include "core/rsa/padding.h"

namespace convoy::rsa {

// `salt_size` is a number of bytes, or an RSA_PSS_SALTLEN_* rule. Null for what OpenSSL would not sign with.
std::shared_ptr<const SignaturePadding> pss_padding(const Hash& hash, const Hash& mask_hash, int salt_size,
                                                    OSSL_LIB_CTX* library);

}  // namespace convoy::rsa
