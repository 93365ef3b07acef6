// A provider that behaves like a hardware security module: it makes EC and RSA keys, signs with them, and exports only
// their public halves.
#pragma once

#include <openssl/core.h>

#include <cstddef>

namespace convoy::test {

// For OSSL_PROVIDER_add_builtin. Its algorithms have the property provider=hsm.
OSSL_provider_init_fn start_hsm;

// How many signatures it has made in this process.
std::size_t hsm_signatures();

}  // namespace convoy::test
