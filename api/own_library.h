// The library context in which the C API computes on the CPU.
#pragma once

#include <openssl/crypto.h>

#include <new>

#include "base/lasting.h"
#include "base/owned.h"

namespace convoy::api {

// Has the default provider alone. So the caller need not have loaded any, and these calls do not come back to ours.
inline OSSL_LIB_CTX* own_library() {
  static Lasting<Owned<OSSL_LIB_CTX>> lasting;
  const Owned<OSSL_LIB_CTX>& library = lasting.get([] {
    Owned<OSSL_LIB_CTX> made(OSSL_LIB_CTX_new());
    if (!made) throw std::bad_alloc();
    return made;
  });
  return library.get();
}

}  // namespace convoy::api
