// `activate = 0`. Before version 3.3, OpenSSL takes any value as yes, so Convoy has to obey it by itself.
#pragma once

#include <openssl/core.h>

namespace convoy::provider {

// `activate` is the key's value, or null.
bool is_switched_off(const char* activate);

// Those of a provider that offers nothing, and has no context. To fail the load instead would make early versions drop
// the rest of the configuration.
const OSSL_DISPATCH* switched_off_functions();

}  // namespace convoy::provider
