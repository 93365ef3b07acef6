#include "provider/exchange/ecdh.h"

#include "provider/instance.h"
#include "provider/keymgmt/ec.h"

namespace convoy::provider {
namespace {

// The half of a key that an operation uses.
enum class Half { kPublic, kPrivate };

// A context holds nothing of ours, so OpenSSL is given the default provider's own, which takes its own references to
// the keys.
template <class Algorithm>
struct Exchange {
  static const Functions& theirs() { return default_functions<Algorithm>(); }

  template <class S>
  static OSSL_DISPATCH making() {
    return S::filled_by([](void* provctx) {
      void* context = theirs().template get<S>()(Instance::from(provctx).default_context());
      if (!context) FreshCopy::drop();  // No init follows.
      return context;
    });
  }

  template <class S, Half kHalf>
  static OSSL_DISPATCH taking_key() {
    return S::filled_by([](void* context, void* key, auto... arguments) {
      const FreshCopy fresh = FreshCopy::take();
      return guarded([&] {
        fresh.refuse_stale(key);
        if (kHalf == Half::kPrivate) refuse_hidden_method(key);
        return theirs().template get<S>()(context, KeyHandle::inner_of(key), arguments...);
      });
    });
  }

  // The sender's other half is used.
  template <class S, Half kRecipientsHalf>
  static OSSL_DISPATCH taking_two_keys() {
    return S::filled_by([](void* context, void* recipient, void* sender, const OSSL_PARAM* parameters) {
      const FreshCopy fresh = FreshCopy::take();
      return guarded([&] {
        fresh.refuse_either_stale(recipient, sender);
        refuse_hidden_method(kRecipientsHalf == Half::kPrivate ? recipient : sender);
        return theirs().template get<S>()(context, KeyHandle::inner_of(recipient), KeyHandle::inner_of(sender),
                                          parameters);
      });
    });
  }
};

struct Ecdh : Exchange<Ecdh> {
  static std::vector<OSSL_DISPATCH> entries() {
    return {
        making<CONVOY_SLOT(KEYEXCH_NEWCTX, keyexch_newctx)>(),
        taking_key<CONVOY_SLOT(KEYEXCH_INIT, keyexch_init), Half::kPrivate>(),
        taking_key<CONVOY_SLOT(KEYEXCH_SET_PEER, keyexch_set_peer), Half::kPublic>(),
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

// From OpenSSL 3.2.
struct Dhkem : Exchange<Dhkem> {
  static std::vector<OSSL_DISPATCH> entries() {
    return {
        making<CONVOY_SLOT(KEM_NEWCTX, kem_newctx)>(),
        taking_key<CONVOY_SLOT(KEM_ENCAPSULATE_INIT, kem_encapsulate_init), Half::kPublic>(),
        taking_key<CONVOY_SLOT(KEM_DECAPSULATE_INIT, kem_decapsulate_init), Half::kPrivate>(),
        taking_two_keys<CONVOY_SLOT(KEM_AUTH_ENCAPSULATE_INIT, kem_auth_encapsulate_init), Half::kPublic>(),
        taking_two_keys<CONVOY_SLOT(KEM_AUTH_DECAPSULATE_INIT, kem_auth_decapsulate_init), Half::kPrivate>(),
        theirs().borrow<CONVOY_SLOT(KEM_ENCAPSULATE, kem_encapsulate)>(),
        theirs().borrow<CONVOY_SLOT(KEM_DECAPSULATE, kem_decapsulate)>(),
        theirs().borrow<CONVOY_SLOT(KEM_FREECTX, kem_freectx)>(),
        theirs().borrow<CONVOY_SLOT(KEM_SET_CTX_PARAMS, kem_set_ctx_params)>(),
        forwarded_parameter_list<CONVOY_SLOT(KEM_SETTABLE_CTX_PARAMS, kem_settable_ctx_params), theirs>(),
    };
  }
};

}  // namespace

void add_ecdh(StandIns& stand_ins, const HostProvider& default_provider) {
  stand_ins.add<Ecdh>(OSSL_OP_KEYEXCH, default_provider.algorithm(OSSL_OP_KEYEXCH, "ECDH"));
  stand_ins.add<Dhkem>(OSSL_OP_KEM, default_provider.algorithm(OSSL_OP_KEM, "EC"));
}

}  // namespace convoy::provider
