// One load of the provider into a library context, and the default provider behind it.
#pragma once

#include <openssl/core.h>

#include <atomic>
#include <type_traits>

#include "core/base/derived.h"
#include "provider/algorithms.h"
#include "provider/dispatch.h"
#include "provider/keymgmt/p256_importer.h"

namespace convoy::provider {

// OpenSSL passes this to entry points as `provctx`. A key may keep it alive past its library context, and past
// OpenSSL's clean-up, so it holds no reference to either.
class Instance {
 public:
  Instance(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core);

  static Instance& from(void* provctx) { return *static_cast<Instance*>(provctx); }

  // Chosen at first use rather than at our load, because by then the application has loaded its other providers.
  const KeyAlgorithms& key_algorithms() const {
    return key_algorithms_.get([this] { return KeyAlgorithms(handle_, core_, preference_); });
  }

  // What OpenSSL is to be told of an operation. Null if there is nothing.
  const OSSL_ALGORITHM* algorithms(int operation) const;

  // These two are for the entries of those algorithms.
  const Preference& preference() const { return preference_; }
  void* default_context() const { return key_algorithms().default_provider()->context; }

  // Where to fetch digests and draw random bytes: the application's library context, unless that belongs to another
  // libcrypto than ours.
  OSSL_LIB_CTX* library() const;

  const P256Importer& p256_importer() const { return p256_importer_; }

 private:
  OSSL_LIB_CTX* host_library() const;

  const OSSL_CORE_HANDLE* handle_;
  const OSSL_DISPATCH* core_;
  bool is_our_libcrypto_;
  mutable Preference preference_;
  mutable std::atomic<bool> are_other_decoders_stored_{false};
  Derived<KeyAlgorithms> key_algorithms_;
  P256Importer p256_importer_;
};

// An entry that lists the parameters of a context, which may be null. The context is an Object that wraps the default
// provider's, or by default the default provider's own.
template <class S, const Functions& (*kTheirs)(), class Object = void>
OSSL_DISPATCH forwarded_parameter_list() {
  return S::filled_by([](void* context, void* provctx) {
    if constexpr (!std::is_void_v<Object>) context = context ? static_cast<Object*>(context)->inner() : nullptr;
    return kTheirs().template get<S>()(context, Instance::from(provctx).default_context());
  });
}

// An entry whose first argument is the provider's context.
template <class S, const Functions& (*kTheirs)()>
OSSL_DISPATCH forwarded_to_provider() {
  return S::filled_by([](void* provctx, auto... arguments) {
    return kTheirs().template get<S>()(Instance::from(provctx).default_context(), arguments...);
  });
}

}  // namespace convoy::provider
