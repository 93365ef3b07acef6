// Lists a signature algorithm and its composites, such as ECDSA and ECDSA-SHA256.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "provider/algorithms.h"
#include "provider/signature/context.h"

namespace convoy::provider {

// What follows the plain name. A version of OpenSSL has some of these, or none.
inline constexpr std::array<std::string_view, 14> kSignatureSuffixes = {
    "",          "-SHA1",     "-SHA2-224", "-SHA2-256", "-SHA2-384",     "-SHA2-512",     "-SHA3-224",
    "-SHA3-256", "-SHA3-384", "-SHA3-512", "-SM3",      "-SHA2-512/224", "-SHA2-512/256", "-RIPEMD160"};

// Context derives from SignatureContext, and inherits its constructors.
template <class Context, std::size_t kSuffix>
class SignatureAlgorithm {
 public:
  static std::vector<OSSL_DISPATCH> entries() {
    const OSSL_DISPATCH own[] = {
        CONVOY_SLOT(SIGNATURE_NEWCTX, signature_newctx)::filled_by(make),
        CONVOY_SLOT(SIGNATURE_DUPCTX, signature_dupctx)::filled_by(duplicate),
        forwarded_parameter_list<CONVOY_SLOT(SIGNATURE_GETTABLE_CTX_PARAMS, signature_gettable_ctx_params), theirs,
                                 SignatureContext>(),
        forwarded_parameter_list<CONVOY_SLOT(SIGNATURE_SETTABLE_CTX_PARAMS, signature_settable_ctx_params), theirs,
                                 SignatureContext>(),
#ifdef OSSL_FUNC_SIGNATURE_QUERY_KEY_TYPES
        theirs().template borrow<CONVOY_SLOT(SIGNATURE_QUERY_KEY_TYPES, signature_query_key_types)>(),
#endif
    };
    std::vector<OSSL_DISPATCH> all = SignatureContext::common_entries();
    all.insert(all.end(), std::begin(own), std::end(own));
    return all;
  }

 private:
  static const Functions& theirs() { return default_functions<SignatureAlgorithm>(); }

  static void* make(void* provctx, const char* properties) {
    return guarded([&]() -> SignatureContext* {
      return new Context(Instance::from(provctx), theirs(), default_functions<SignatureAlgorithm<Context, 0>>(),
                         properties);
    });
  }

  static void* duplicate(void* context) {
    return guarded([&]() -> SignatureContext* {
      return new Context(static_cast<const Context&>(*static_cast<SignatureContext*>(context)));
    });
  }
};

template <class Context>
void add_signature_algorithms(AlgorithmList& list, const std::string& name) {
  [&]<std::size_t... kSuffix>(std::index_sequence<kSuffix...>) {
    (list.stand_in<SignatureAlgorithm<Context, kSuffix>>(name + std::string(kSignatureSuffixes[kSuffix])), ...);
  }
  (std::make_index_sequence<kSignatureSuffixes.size()>());
}

}  // namespace convoy::provider
