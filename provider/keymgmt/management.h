// Key management that is complete for every curve and size, because the default provider does all of it. OpenSSL picks
// a provider by an algorithm's name and never tries a second, so we cannot take only the keys that we accelerate.
#pragma once

#include <memory>
#include <vector>

#include "core/base/bytes.h"
#include "provider/instance.h"
#include "provider/keymgmt/key.h"
#include "provider/stand_ins.h"

namespace convoy::provider {

// KeyType derives from Key. Algorithm derives from this.
template <class KeyType, class Algorithm>
class KeyManagement {
 public:
  static const Functions& theirs() { return default_functions<Algorithm>(); }

  static std::vector<OSSL_DISPATCH> entries() {
    return {
        New::filled_by(make_blank<New>),
        NewWith::filled_by(make_blank<NewWith>),
        deleting<Free, KeyHandle>(),
        Load::filled_by(load),
        Duplicate::filled_by(duplicate),
        Match::filled_by(match),
        Import::filled_by(change<Import>),
        SetParameters::filled_by(change<SetParameters>),
        asking<Has>(),
        asking<GetParameters>(),
        asking<Validate>(),
        Export::filled_by(export_key),
        forwarded_to_provider<CONVOY_SLOT(KEYMGMT_GETTABLE_PARAMS, keymgmt_gettable_params), theirs>(),
        forwarded_to_provider<CONVOY_SLOT(KEYMGMT_SETTABLE_PARAMS, keymgmt_settable_params), theirs>(),
        theirs().template borrow<CONVOY_SLOT(KEYMGMT_IMPORT_TYPES, keymgmt_import_types)>(),
        theirs().template borrow<CONVOY_SLOT(KEYMGMT_EXPORT_TYPES, keymgmt_export_types)>(),
        theirs().template borrow<OperationName>(),

        // A generator holds nothing of ours, so OpenSSL is given the default provider's own.
        StartGenerator::filled_by(start_generator),
        SetTemplate::filled_by(set_template),
        Generate::filled_by(generate),
        forwarded_parameter_list<CONVOY_SLOT(KEYMGMT_GEN_SETTABLE_PARAMS, keymgmt_gen_settable_params), theirs>(),
        theirs().template borrow<CONVOY_SLOT(KEYMGMT_GEN_SET_PARAMS, keymgmt_gen_set_params)>(),
        theirs().template borrow<CONVOY_SLOT(KEYMGMT_GEN_CLEANUP, keymgmt_gen_cleanup)>(),
        forwarded_parameter_list<CONVOY_SLOT(KEYMGMT_GEN_GETTABLE_PARAMS, keymgmt_gen_gettable_params), theirs>(),
        theirs().template borrow<CONVOY_SLOT(KEYMGMT_GEN_GET_PARAMS, keymgmt_gen_get_params)>(),
    };
  }

 protected:
  using New = CONVOY_SLOT(KEYMGMT_NEW, keymgmt_new);
  using NewWith = CONVOY_SLOT(KEYMGMT_NEW_EX, keymgmt_new_ex);
  using Load = CONVOY_SLOT(KEYMGMT_LOAD, keymgmt_load);
  using Free = CONVOY_SLOT(KEYMGMT_FREE, keymgmt_free);
  using Duplicate = CONVOY_SLOT(KEYMGMT_DUP, keymgmt_dup);
  using Import = CONVOY_SLOT(KEYMGMT_IMPORT, keymgmt_import);
  using Export = CONVOY_SLOT(KEYMGMT_EXPORT, keymgmt_export);
  using Has = CONVOY_SLOT(KEYMGMT_HAS, keymgmt_has);
  using Validate = CONVOY_SLOT(KEYMGMT_VALIDATE, keymgmt_validate);
  using GetParameters = CONVOY_SLOT(KEYMGMT_GET_PARAMS, keymgmt_get_params);
  using SetParameters = CONVOY_SLOT(KEYMGMT_SET_PARAMS, keymgmt_set_params);
  using Match = CONVOY_SLOT(KEYMGMT_MATCH, keymgmt_match);
  using OperationName = CONVOY_SLOT(KEYMGMT_QUERY_OPERATION_NAME, keymgmt_query_operation_name);
  using StartGenerator = CONVOY_SLOT(KEYMGMT_GEN_INIT, keymgmt_gen_init);
  using SetTemplate = CONVOY_SLOT(KEYMGMT_GEN_SET_TEMPLATE, keymgmt_gen_set_template);
  using Generate = CONVOY_SLOT(KEYMGMT_GEN, keymgmt_gen);

  template <class S, class... Arguments>
  static auto call(Arguments... arguments) {
    return theirs().template get<S>()(arguments...);
  }

  // Takes ownership of one of the default provider's keys, which may be null.
  static void* adopt(void* inner, const Key* original = nullptr) {
    if (!inner) return nullptr;
    return guarded([&] {
      auto key = make_key<KeyType>(theirs(), inner, original);
      return new KeyHandle{std::move(key)};
    });
  }

  // What one of our decoders has read.
  static void* load(const void* reference, std::size_t size) { return adopt(call<Load>(reference, size)); }

  static void* duplicate(const void* key, int selection) {
    void* const inner = call<Duplicate>(KeyHandle::inner_of(key), selection);
    return inner ? adopt(inner, static_cast<const KeyHandle*>(key)->key.get()) : nullptr;
  }

  // The default provider makes the parameters for this one call, and before version 4.0 frees them unwiped.
  static int export_key(void* key, int selection, OSSL_CALLBACK* callback, void* argument) {
    auto pass_on_and_wipe = [&](const OSSL_PARAM* parameters) {
      const int result = callback(parameters, argument);
      for (const OSSL_PARAM* each = parameters; each->key; ++each) {
        if (each->data_type != OSSL_PARAM_UNSIGNED_INTEGER) continue;
        wipe({static_cast<std::uint8_t*>(each->data), each->data_size});
      }
      return result;
    };
    return call<Export>(KeyHandle::inner_of(key), selection, as_callback(pass_on_and_wipe), &pass_on_and_wipe);
  }

  static int match(const void* one, const void* other, int selection) {
    return call<Match>(KeyHandle::inner_of(one), KeyHandle::inner_of(other), selection);
  }

  static void* start_generator(void* provctx, int selection, const OSSL_PARAM* parameters) {
    return call<StartGenerator>(Instance::from(provctx).default_context(), selection, parameters);
  }
  static int set_template(void* generator, void* key) { return call<SetTemplate>(generator, KeyHandle::inner_of(key)); }
  static void* generate(void* generator, OSSL_CALLBACK* progress, void* argument) {
    return adopt(call<Generate>(generator, progress, argument));
  }

  template <class S, class... Arguments>
  static void* make_blank(void* provctx, Arguments... arguments) {
    auto* handle = static_cast<KeyHandle*>(adopt(call<S>(Instance::from(provctx).default_context(), arguments...)));
    if (handle) handle->blank_in = &Instance::from(provctx);
    return handle;
  }

  template <class S>
  static OSSL_DISPATCH asking() {
    return S::filled_by([](auto key, auto... arguments) { return call<S>(KeyHandle::inner_of(key), arguments...); });
  }

  template <class S, class... Arguments>
  static int change(void* keydata, Arguments... arguments) {
    const int result = call<S>(KeyHandle::inner_of(keydata), arguments...);
    if (auto* handle = static_cast<KeyHandle*>(keydata)) {
      handle->blank_in = nullptr;
      handle->key->changed();
    }
    return result;
  }
};

}  // namespace convoy::provider
