#include "provider/decoder/decoders.h"

#include <openssl/core_names.h>
#include <openssl/decoder.h>

#include <memory>
#include <new>
#include <string_view>
#include <vector>

#include "provider/instance.h"
#include "provider/keymgmt/rsa.h"

namespace convoy::provider {
namespace {

// An EC decoder calls a key on SM2's curve "SM2", which we do not manage. If we pass nothing on, the default provider's
// decoder has its turn.
bool is_sm2(const OSSL_PARAM* object) {
  const OSSL_PARAM* type = OSSL_PARAM_locate_const(object, OSSL_OBJECT_PARAM_DATA_TYPE);
  return type && std::string_view(static_cast<const char*>(type->data), type->data_size) == "SM2";
}

// The default provider's own in all but name, so OpenSSL gives what it decodes to the `load` of our key management. It
// decodes only while that is preferred, or the key would be copied in the other direction.
template <auto kIsPreferred>
struct DecodersOf {
  template <std::size_t kIndex>
  struct Decoder {
    using Decode = CONVOY_SLOT(DECODER_DECODE, decoder_decode);
    using DoesSelection = CONVOY_SLOT(DECODER_DOES_SELECTION, decoder_does_selection);

    static const Functions& theirs() { return default_functions<Decoder>(); }

    static int does_selection(void* provctx, int selection) {
      const Instance& instance = Instance::from(provctx);
      const auto does = [&](int parts) {
        return theirs().template get<DoesSelection>()(instance.default_context(), parts);
      };
      // Each decoder that takes part slows the reading of every certificate on OpenSSL 3.0, so only one does.
      const bool is_for_public_key = (selection & OSSL_KEYMGMT_SELECT_KEYPAIR) == OSSL_KEYMGMT_SELECT_PUBLIC_KEY;
      return kIsPreferred(instance) && does(selection) && !(is_for_public_key && does(OSSL_KEYMGMT_SELECT_PRIVATE_KEY));
    }

    static int decode(void* context, OSSL_CORE_BIO* in, int selection, OSSL_CALLBACK* callback, void* argument,
                      OSSL_PASSPHRASE_CALLBACK* ask, void* ask_argument) {
      auto pass_on = [&](const OSSL_PARAM* object) { return is_sm2(object) ? 1 : callback(object, argument); };
      return theirs().template get<Decode>()(context, in, selection, as_callback(pass_on), &pass_on, ask, ask_argument);
    }

    static std::vector<OSSL_DISPATCH> entries() {
      return {
          DoesSelection::filled_by(does_selection),
          Decode::filled_by(decode),
          forwarded_to_provider<CONVOY_SLOT(DECODER_NEWCTX, decoder_newctx), theirs>(),
          forwarded_to_provider<CONVOY_SLOT(DECODER_SETTABLE_CTX_PARAMS, decoder_settable_ctx_params), theirs>(),
          theirs().template borrow<CONVOY_SLOT(DECODER_SET_CTX_PARAMS, decoder_set_ctx_params)>(),
          theirs().template borrow<CONVOY_SLOT(DECODER_EXPORT_OBJECT, decoder_export_object)>(),
          theirs().template borrow<CONVOY_SLOT(DECODER_FREECTX, decoder_freectx)>(),
      };
    }
  };
};

bool makes_ec_keys(const Instance& instance) { return instance.preference().is_for_convoy(); }

// On every read, OpenSSL 3.0 spends time in proportion to the square of the number of decoders. So we have none for
// Microsoft's formats, or for the second names of the type-specific structures.
std::vector<const OSSL_ALGORITHM*> common_decoders(const HostProvider& default_provider,
                                                   std::initializer_list<std::string_view> types) {
  std::vector<const OSSL_ALGORITHM*> decoders = default_provider.algorithms_for(OSSL_OP_DECODER, types);
  std::erase_if(decoders, [](const OSSL_ALGORITHM* decoder) {
    const std::string_view definition = decoder->property_definition;
    return !definition.ends_with("KeyInfo") && !definition.ends_with("type-specific");
  });
  return decoders;
}

}  // namespace

void add_ec_decoders(StandIns& stand_ins, const HostProvider& default_provider) {
  stand_ins.add_each<DecodersOf<makes_ec_keys>::Decoder, 4>(OSSL_OP_DECODER, common_decoders(default_provider, {"EC"}));
}

void add_rsa_decoders(StandIns& stand_ins, const HostProvider& default_provider) {
  stand_ins.add_each<DecodersOf<makes_rsa_keys>::Decoder, 6>(OSSL_OP_DECODER,
                                                             common_decoders(default_provider, {"RSA", "RSA-PSS"}));
}

void store_other_decoders(const HostProvider& default_provider, const OSSL_DISPATCH* core, OSSL_LIB_CTX* library) {
  if (auto* const list_all = CONVOY_HOST_FUNCTION(OSSL_DECODER_do_all_provided)) {
    return list_all(
        library, [](OSSL_DECODER*, void*) {}, nullptr);
  }
  // The host exports no libcrypto. But the default provider's loader of files lists every decoder before it reads.
  const OSSL_ALGORITHM* const files = default_provider.algorithm(OSSL_OP_STORE, "file");
  if (!files) return;
  const HostErrorsDropped errors_dropped;
  const Functions loading(files->implementation);
  const std::unique_ptr<OSSL_CORE_BIO, OSSL_FUNC_BIO_free_fn*> empty(
      CONVOY_SLOT(BIO_NEW_MEMBUF, BIO_new_membuf)::in(core)("", 0), CONVOY_SLOT(BIO_FREE, BIO_free)::in(core));
  const Wrapper<CONVOY_SLOT(STORE_CLOSE, store_close)> loader(
      loading,
      empty ? loading.get<CONVOY_SLOT(STORE_ATTACH, store_attach)>()(default_provider.context, empty.get()) : nullptr);
  if (!loader.inner()) throw std::bad_alloc();
  const auto refuse = [](auto...) { return 0; };
  loader.forward<CONVOY_SLOT(STORE_LOAD, store_load)>(refuse, nullptr, refuse, nullptr);
}

}  // namespace convoy::provider
