#include "provider/encoder/encoders.h"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "provider/instance.h"
#include "provider/keymgmt/key.h"

namespace convoy::provider {
namespace {

// A function is not told which algorithm it was called for, so each encoder needs an instance of its own. Tag tells
// types of key apart. A context holds nothing of ours, so OpenSSL is given the default provider's own.
template <class Tag, std::size_t kIndex>
struct Encoder {
  using Encode = CONVOY_SLOT(ENCODER_ENCODE, encoder_encode);

  static const Functions& theirs() { return default_functions<Encoder>(); }

  static std::vector<OSSL_DISPATCH> entries() {
    return {
        Encode::filled_by([](void* context, OSSL_CORE_BIO* out, const void* key, auto... arguments) {
          return theirs().template get<Encode>()(context, out, KeyHandle::inner_of(key), arguments...);
        }),
        forwarded_to_provider<CONVOY_SLOT(ENCODER_NEWCTX, encoder_newctx), theirs>(),
        forwarded_to_provider<CONVOY_SLOT(ENCODER_DOES_SELECTION, encoder_does_selection), theirs>(),
        forwarded_to_provider<CONVOY_SLOT(ENCODER_SETTABLE_CTX_PARAMS, encoder_settable_ctx_params), theirs>(),
        theirs().template borrow<CONVOY_SLOT(ENCODER_SET_CTX_PARAMS, encoder_set_ctx_params)>(),
        theirs().template borrow<CONVOY_SLOT(ENCODER_FREECTX, encoder_freectx)>(),
        // Without these, OpenSSL gives us no other provider's key.
        {OSSL_FUNC_ENCODER_IMPORT_OBJECT, nullptr},
        {OSSL_FUNC_ENCODER_FREE_OBJECT, nullptr},
    };
  }
};

template <class Tag, std::size_t... kIndex>
void add_encoders(StandIns& stand_ins, const HostProvider& default_provider,
                  std::initializer_list<std::string_view> key_types, std::index_sequence<kIndex...> /*room*/) {
  std::vector<const OSSL_ALGORITHM*> originals;
  for (const OSSL_ALGORITHM& each : default_provider.algorithms(OSSL_OP_ENCODER)) {
    if (std::ranges::any_of(key_types, [&](auto type) { return goes_by(each, type); })) originals.push_back(&each);
  }
  if (originals.size() > sizeof...(kIndex)) return stand_ins.mark_incomplete();
  originals.resize(sizeof...(kIndex));
  (stand_ins.add<Encoder<Tag, kIndex>>(OSSL_OP_ENCODER, originals[kIndex]), ...);
}

}  // namespace

// OpenSSL 4.0 has 14 encoders for EC keys, and 24 for RSA keys of both kinds.
void add_ec_encoders(StandIns& stand_ins, const HostProvider& default_provider) {
  add_encoders<struct Ec>(stand_ins, default_provider, {"EC"}, std::make_index_sequence<20>());
}

void add_rsa_encoders(StandIns& stand_ins, const HostProvider& default_provider) {
  add_encoders<struct Rsa>(stand_ins, default_provider, {"RSA", "RSA-PSS"}, std::make_index_sequence<32>());
}

}  // namespace convoy::provider
