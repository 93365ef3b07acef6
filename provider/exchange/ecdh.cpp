#include "provider/exchange/ecdh.h"

#include <type_traits>

#include "provider/instance.h"
#include "provider/keymgmt/ec.h"

namespace convoy::provider {
namespace {

// A context holds nothing of ours, so OpenSSL is given the default provider's own.
struct Ecdh {
  using New = CONVOY_SLOT(KEYEXCH_NEWCTX, keyexch_newctx);
  using Init = CONVOY_SLOT(KEYEXCH_INIT, keyexch_init);
  using SetPeer = CONVOY_SLOT(KEYEXCH_SET_PEER, keyexch_set_peer);

  static const Functions& theirs() { return default_functions<Ecdh>(); }

  static void* make(void* provctx) {
    void* context = theirs().get<New>()(Instance::from(provctx).default_context());
    if (!context) FreshCopy::drop();  // No init follows.
    return context;
  }

  // The default provider's context takes a reference of its own to the key.
  template <class S, class... Arguments>
  static int give_key(void* context, void* key, Arguments... arguments) {
    const FreshCopy fresh = FreshCopy::take();
    return guarded([&] {
      fresh.refuse_stale(key);
      if (std::is_same_v<S, Init>) refuse_hidden_method(key);
      return theirs().get<S>()(context, KeyHandle::inner_of(key), arguments...);
    });
  }

  static std::vector<OSSL_DISPATCH> entries() {
    return {
        New::filled_by(make),
        Init::filled_by(give_key<Init>),
        SetPeer::filled_by(give_key<SetPeer>),
        theirs().borrow<CONVOY_SLOT(KEYEXCH_DERIVE, keyexch_derive)>(),
        theirs().borrow<CONVOY_SLOT(KEYEXCH_FREECTX, keyexch_freectx)>(),
        theirs().borrow<CONVOY_SLOT(KEYEXCH_DUPCTX, keyexch_dupctx)>(),
        theirs().borrow<CONVOY_SLOT(KEYEXCH_SET_CTX_PARAMS, keyexch_set_ctx_params)>(),
        theirs().borrow<CONVOY_SLOT(KEYEXCH_GET_CTX_PARAMS, keyexch_get_ctx_params)>(),
        theirs().borrow<CONVOY_SLOT(KEYEXCH_DERIVE_SKEY, keyexch_derive_skey)>(),
        forwarded_parameter_list<CONVOY_SLOT(KEYEXCH_SETTABLE_CTX_PARAMS, keyexch_settable_ctx_params), theirs>(),
        forwarded_parameter_list<CONVOY_SLOT(KEYEXCH_GETTABLE_CTX_PARAMS, keyexch_gettable_ctx_params), theirs>(),
    };
  }
};

}  // namespace

void add_ecdh(StandIns& stand_ins, const HostProvider& default_provider) {
  stand_ins.add<Ecdh>(OSSL_OP_KEYEXCH, default_provider.algorithm(OSSL_OP_KEYEXCH, "ECDH"));
}

}  // namespace convoy::provider
