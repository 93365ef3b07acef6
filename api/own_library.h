// The library context in which the C API computes on the CPU.
#pragma once

#include <openssl/crypto.h>

#include <new>

namespace convoy::api {

// Has the default provider alone. So the caller need not have loaded any, and these calls do not come back to ours.
inline OSSL_LIB_CTX* own_library() {
  static OSSL_LIB_CTX* const library = OSSL_LIB_CTX_new();
  if (!library) throw std::bad_alloc();
  return library;
}

}  // namespace convoy::api
