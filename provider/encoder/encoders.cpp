#include "provider/encoder/encoders.h"

#include <vector>

#include "provider/instance.h"
#include "provider/keymgmt/key.h"

namespace convoy::provider {
namespace {

// Tag tells types of key apart. A context holds nothing of ours, so OpenSSL is given the default provider's own.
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

template <std::size_t kIndex>
using EcEncoder = Encoder<struct Ec, kIndex>;
template <std::size_t kIndex>
using RsaEncoder = Encoder<struct Rsa, kIndex>;

}  // namespace

// OpenSSL 4.0 has 14 encoders for EC keys, and 24 for RSA keys of both kinds.
void add_ec_encoders(StandIns& stand_ins, const HostProvider& default_provider) {
  stand_ins.add_each<EcEncoder, 20>(OSSL_OP_ENCODER, default_provider.algorithms_for(OSSL_OP_ENCODER, {"EC"}));
}

void add_rsa_encoders(StandIns& stand_ins, const HostProvider& default_provider) {
  stand_ins.add_each<RsaEncoder, 32>(OSSL_OP_ENCODER,
                                     default_provider.algorithms_for(OSSL_OP_ENCODER, {"RSA", "RSA-PSS"}));
}

}  // namespace convoy::provider
