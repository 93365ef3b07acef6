#include "provider/exchange/ecdh.h"

#include "provider/keymgmt/key.h"

namespace convoy::provider {
namespace {

// A context holds nothing of ours, so OpenSSL is given the default provider's own.
struct Ecdh {
  using New = CONVOY_SLOT(KEYEXCH_NEWCTX, keyexch_newctx);
  using Init = CONVOY_SLOT(KEYEXCH_INIT, keyexch_init);
  using SetPeer = CONVOY_SLOT(KEYEXCH_SET_PEER, keyexch_set_peer);

  static const Functions& theirs() { return default_functions<Ecdh>(); }

  static int init(void* context, void* key, const OSSL_PARAM* parameters) {
    return theirs().get<Init>()(context, KeyHandle::inner_of(key), parameters);
  }
  static int set_peer(void* context, void* key) { return theirs().get<SetPeer>()(context, KeyHandle::inner_of(key)); }

  static std::vector<OSSL_DISPATCH> entries() {
    return {
        forwarded_to_provider<New, theirs>(),
        Init::filled_by(init),
        SetPeer::filled_by(set_peer),
        theirs().borrow<CONVOY_SLOT(KEYEXCH_DERIVE, keyexch_derive)>(),
        theirs().borrow<CONVOY_SLOT(KEYEXCH_FREECTX, keyexch_freectx)>(),
        theirs().borrow<CONVOY_SLOT(KEYEXCH_DUPCTX, keyexch_dupctx)>(),
        theirs().borrow<CONVOY_SLOT(KEYEXCH_SET_CTX_PARAMS, keyexch_set_ctx_params)>(),
        theirs().borrow<CONVOY_SLOT(KEYEXCH_GET_CTX_PARAMS, keyexch_get_ctx_params)>(),
#ifdef OSSL_FUNC_KEYEXCH_DERIVE_SKEY
        theirs().borrow<CONVOY_SLOT(KEYEXCH_DERIVE_SKEY, keyexch_derive_skey)>(),
#endif
        forwarded_parameter_list<CONVOY_SLOT(KEYEXCH_SETTABLE_CTX_PARAMS, keyexch_settable_ctx_params), theirs>(),
        forwarded_parameter_list<CONVOY_SLOT(KEYEXCH_GETTABLE_CTX_PARAMS, keyexch_gettable_ctx_params), theirs>(),
    };
  }
};

}  // namespace

void add_ecdh(AlgorithmList& list) { list.stand_in<Ecdh>("ECDH"); }

}  // namespace convoy::provider
