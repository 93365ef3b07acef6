// The library contexts in which the C API computes on the CPU.
#pragma once

#include <openssl/types.h>

namespace convoy {

// Each has the default provider alone. So the caller need not have loaded any, and these calls do not come back to
// ours. They are never freed, and so outlast keys that are freed late. They throw if memory is short.
OSSL_LIB_CTX* p256_library();

// These two also have digests, and what the random generator is made of.
OSSL_LIB_CTX* p256_signing_library();
OSSL_LIB_CTX* rsa_library();

}  // namespace convoy
