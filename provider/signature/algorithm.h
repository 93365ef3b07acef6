// Lists a signature algorithm and its composites, such as ECDSA and ECDSA-SHA256.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "provider/properties.h"
#include "provider/signature/context.h"
#include "provider/stand_ins.h"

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
        KeyTypes::filled_by(key_types),
    };
    std::vector<OSSL_DISPATCH> all = SignatureContext::common_entries();
    all.insert(all.end(), std::begin(own), std::end(own));
    return all;
  }

  // Without `key_types`, OpenSSL would copy an EC key for plain RSA, refuse it, and never tell us.
  static std::vector<OSSL_DISPATCH> additions() {
    if (Context::kTakesEcKeys || theirs().template get<KeyTypes>()) return {};
    return {KeyTypes::filled_by(key_types)};
  }

 private:
  using KeyTypes = CONVOY_SLOT(SIGNATURE_QUERY_KEY_TYPES, signature_query_key_types);

  static const Functions& theirs() { return default_functions<SignatureAlgorithm>(); }

  // OpenSSL asks after it has copied the key, and gives up if the types differ.
  static const char** key_types() {
    static const char* rsa_types[] = {"RSA", "RSA-PSS", nullptr};
    if (!Context::kTakesEcKeys) FreshCopy::drop();
    auto* const by_default = theirs().template get<KeyTypes>();
    return by_default ? by_default() : rsa_types;
  }

  static void* make(void* provctx, const char* properties) {
    FreshCopy fresh = FreshCopy::take();
    return guarded([&]() -> SignatureContext* {
      return new Context(Instance::from(provctx), theirs(),
                         properties ? std::optional(query_for_default(properties)) : std::nullopt, std::move(fresh));
    });
  }

  static void* duplicate(void* context) {
    return guarded([&]() -> SignatureContext* {
      return new Context(static_cast<const Context&>(*static_cast<SignatureContext*>(context)));
    });
  }
};

template <class Context>
void add_signature_algorithms(StandIns& stand_ins, const HostProvider& default_provider, const std::string& name) {
  const auto original = [&](std::string_view suffix) {
    return default_provider.algorithm(OSSL_OP_SIGNATURE, name + std::string(suffix));
  };
  [&]<std::size_t... kSuffix>(std::index_sequence<kSuffix...>) {
    (stand_ins.add<SignatureAlgorithm<Context, kSuffix>>(OSSL_OP_SIGNATURE, original(kSignatureSuffixes[kSuffix])),
     ...);
  }
  (std::make_index_sequence<kSignatureSuffixes.size()>());
}

}  // namespace convoy::provider
