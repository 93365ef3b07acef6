#include "provider/instance.h"

#include "core/base/own_library.h"

namespace convoy::provider {

Instance::Instance(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core)
    : handle_(handle), core_(core), is_our_libcrypto_(is_our_libcrypto(core)) {}

OSSL_LIB_CTX* Instance::library() const {
  if (!is_our_libcrypto_) return rsa_library();
  return reinterpret_cast<OSSL_LIB_CTX*>(CONVOY_SLOT(CORE_GET_LIBCTX, core_get_libctx)::in(core_)(handle_));
}

}  // namespace convoy::provider
