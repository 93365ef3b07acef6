// Tells a key's export to another provider from its export to the program. stale_copies.h says why that matters.
#pragma once

#include <openssl/core.h>

namespace convoy::provider {

// The callback that OpenSSL exports a key to when it wants a copy. Null if the host exports no libcrypto. The first
// call makes a library context, and throws if memory is short.
OSSL_CALLBACK* host_copier();

}  // namespace convoy::provider
