#include "provider/instance.h"

#include "core/base/own_library.h"
#include "provider/decoder/decoders.h"

namespace convoy::provider {

Instance::Instance(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core)
    : handle_(handle), core_(core), is_our_libcrypto_(is_our_libcrypto(core)) {}

const OSSL_ALGORITHM* Instance::algorithms(int operation) const {
  if (!KeyAlgorithms::covers(operation)) return own_algorithms(operation);
  const OSSL_ALGORITHM* const list = key_algorithms().listed(operation);
  if (list && operation == OSSL_OP_DECODER && !are_other_decoders_stored_) {
    store_other_decoders(*key_algorithms().default_provider(), core_, host_library());
    are_other_decoders_stored_ = true;
  }
  return list;
}

OSSL_LIB_CTX* Instance::library() const { return is_our_libcrypto_ ? host_library() : rsa_library(); }

OSSL_LIB_CTX* Instance::host_library() const {
  return reinterpret_cast<OSSL_LIB_CTX*>(CONVOY_SLOT(CORE_GET_LIBCTX, core_get_libctx)::in(core_)(handle_));
}

}  // namespace convoy::provider
