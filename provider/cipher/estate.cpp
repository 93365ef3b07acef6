#include "provider/cipher/estate.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>

#include <utility>
#include <vector>

#include "core/base/lasting.h"
#include "provider/cipher/estate_context.h"
#include "provider/dispatch.h"

namespace convoy::provider {
namespace {

using Context = EstateContext;

const OSSL_PARAM kConstants[] = {OSSL_PARAM_uint(OSSL_CIPHER_PARAM_MODE, nullptr),
                                 OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_KEYLEN, nullptr),
                                 OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_IVLEN, nullptr),
                                 OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_BLOCK_SIZE, nullptr),
                                 OSSL_PARAM_int(OSSL_CIPHER_PARAM_AEAD, nullptr),
                                 OSSL_PARAM_int(OSSL_CIPHER_PARAM_CUSTOM_IV, nullptr),
                                 OSSL_PARAM_END};

const OSSL_PARAM kGettable[] = {OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_KEYLEN, nullptr),
                                OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_IVLEN, nullptr),
                                OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_AEAD_TAGLEN, nullptr),
                                OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, nullptr, 0),
                                OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_IV, nullptr, 0),
                                OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_UPDATED_IV, nullptr, 0),
                                OSSL_PARAM_END};

const OSSL_PARAM kSettable[] = {OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_KEYLEN, nullptr),
                                OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_IVLEN, nullptr),
                                OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_AEAD_TAGLEN, nullptr),
                                OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, nullptr, 0),
                                OSSL_PARAM_uint(OSSL_CIPHER_PARAM_SPEED, nullptr),
                                OSSL_PARAM_END};

int get_constants(OSSL_PARAM* parameters) {
  // The mode tells callers such as `openssl speed` to give the tag first and the payload whole.
  constexpr std::pair<const char*, std::size_t> kValues[] = {{OSSL_CIPHER_PARAM_MODE, EVP_CIPH_SIV_MODE},
                                                             {OSSL_CIPHER_PARAM_KEYLEN, CONVOY_ESTATE_KEY_SIZE},
                                                             {OSSL_CIPHER_PARAM_IVLEN, CONVOY_ESTATE_NONCE_SIZE},
                                                             {OSSL_CIPHER_PARAM_BLOCK_SIZE, 1},
                                                             {OSSL_CIPHER_PARAM_AEAD, 1},
                                                             {OSSL_CIPHER_PARAM_CUSTOM_IV, 1}};
  for (const auto& [key, value] : kValues) {
    OSSL_PARAM* parameter = OSSL_PARAM_locate(parameters, key);
    if (parameter && !OSSL_PARAM_set_size_t(parameter, value))
      return raise(Error::kWrongUse, "a cipher's constants are numbers");
  }
  return 1;
}

template <estate::Variant kVariant>
std::vector<OSSL_DISPATCH> entries() {
  return {CONVOY_SLOT(CIPHER_NEWCTX, cipher_newctx)::filled_by(
              [](void*) -> void* { return guarded([] { return new Context(kVariant); }); }),
          CONVOY_SLOT(CIPHER_DUPCTX, cipher_dupctx)::filled_by([](void* context) -> void* {
            return guarded([&] { return new Context(*static_cast<Context*>(context)); });
          }),
          deleting<CONVOY_SLOT(CIPHER_FREECTX, cipher_freectx), Context>(),
          method<CONVOY_SLOT(CIPHER_ENCRYPT_INIT, cipher_encrypt_init), Context, &Context::start_sealing>(),
          method<CONVOY_SLOT(CIPHER_DECRYPT_INIT, cipher_decrypt_init), Context, &Context::start_opening>(),
          method<CONVOY_SLOT(CIPHER_UPDATE, cipher_update), Context, &Context::update>(),
          method<CONVOY_SLOT(CIPHER_FINAL, cipher_final), Context, &Context::finish>(),
          method<CONVOY_SLOT(CIPHER_CIPHER, cipher_cipher), Context, &Context::update_or_finish>(),
          method<CONVOY_SLOT(CIPHER_GET_CTX_PARAMS, cipher_get_ctx_params), Context, &Context::get_parameters>(),
          method<CONVOY_SLOT(CIPHER_SET_CTX_PARAMS, cipher_set_ctx_params), Context, &Context::set_parameters>(),
          CONVOY_SLOT(CIPHER_GET_PARAMS, cipher_get_params)::filled_by(get_constants),
          CONVOY_SLOT(CIPHER_GETTABLE_PARAMS, cipher_gettable_params)::filled_by([](void*) { return +kConstants; }),
          CONVOY_SLOT(CIPHER_GETTABLE_CTX_PARAMS,
                      cipher_gettable_ctx_params)::filled_by([](void*, void*) { return +kGettable; }),
          CONVOY_SLOT(CIPHER_SETTABLE_CTX_PARAMS,
                      cipher_settable_ctx_params)::filled_by([](void*, void*) { return +kSettable; }),
          {0, nullptr}};
}

template <estate::Variant kVariant>
OSSL_ALGORITHM listed(const char* name, const char* description) {
  static Lasting<std::vector<OSSL_DISPATCH>> table;
  return {name, "provider=convoy", table.get(entries<kVariant>).data(), description};
}

}  // namespace

const OSSL_ALGORITHM* estate_ciphers() {
  static Lasting<std::vector<OSSL_ALGORITHM>> list;
  const auto make = []() -> std::vector<OSSL_ALGORITHM> {
    return {listed<CONVOY_ESTATE_TWEAES_128>("ESTATE-TWEAES-128", "ESTATE with TweAES-128"),
            listed<CONVOY_SESTATE_TWEAES_128_6>("SESTATE-TWEAES-128-6", "sESTATE with TweAES-128-6"),
            listed<CONVOY_ESTATE_TWEGIFT_128>("ESTATE-TWEGIFT-128", "ESTATE with TweGIFT-128"),
            {}};
  };
  return list.get(make).data();
}

}  // namespace convoy::provider
