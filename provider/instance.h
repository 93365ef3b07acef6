// One load of the provider into a library context, and the default provider behind it.
#pragma once

#include <openssl/core.h>

#include <atomic>
#include <string_view>

#include "base/owned.h"
#include "provider/dispatch.h"
#include "provider/keymgmt/p256_importer.h"

namespace convoy::provider {

// OpenSSL passes this to entry points as `provctx`.
class Instance {
 public:
  Instance(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core);
  Instance(const Instance&) = delete;
  ~Instance();

  static Instance& from(void* provctx) { return *static_cast<Instance*>(provctx); }

  // Where to fetch digests and draw random bytes: the application's library context, or failing that its child.
  OSSL_LIB_CTX* library() const { return library_; }

  // Both throw if the default provider cannot be loaded.
  OSSL_PROVIDER* default_provider();
  void* default_context() { return OSSL_PROVIDER_get0_provider_ctx(default_provider()); }

  // The default provider's entry for an algorithm that goes by this name, or null.
  const OSSL_ALGORITHM* default_algorithm(int operation, std::string_view name);

  const P256Importer& p256_importer() const { return p256_importer_; }

 private:
  Owned<OSSL_LIB_CTX> child_;  // Has the application's providers and default properties, but generators of its own.
  OSSL_LIB_CTX* library_;
  std::atomic<OSSL_PROVIDER*> default_{nullptr};
  P256Importer p256_importer_;
};

// An entry that lists the parameters of a context, which may be null. The context is an Object that wraps the default
// provider's, or by default the default provider's own.
template <class S, const Functions& (*kTheirs)(), class Object = void>
OSSL_DISPATCH forwarded_parameter_list() {
  return S::filled_by([](void* context, void* provctx) {
    if constexpr (!std::is_void_v<Object>) context = context ? static_cast<Object*>(context)->inner() : nullptr;
    return guarded([&] { return kTheirs().template get<S>()(context, Instance::from(provctx).default_context()); });
  });
}

// An entry whose only argument is the provider's context.
template <class S, const Functions& (*kTheirs)()>
OSSL_DISPATCH forwarded_to_provider() {
  return S::filled_by([](void* provctx) {
    return guarded([&] { return kTheirs().template get<S>()(Instance::from(provctx).default_context()); });
  });
}

}  // namespace convoy::provider
