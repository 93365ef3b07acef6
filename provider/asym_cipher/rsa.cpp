#include "provider/asym_cipher/rsa.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/rsa.h>

#include <array>
#include <optional>
#include <stdexcept>

#include "core/rsa/requests.h"
#include "provider/api/rsa_call.h"
#include "provider/instance.h"
#include "provider/keymgmt/rsa.h"

namespace convoy::provider {
namespace {

using New = CONVOY_SLOT(ASYM_CIPHER_NEWCTX, asym_cipher_newctx);
using Free = CONVOY_SLOT(ASYM_CIPHER_FREECTX, asym_cipher_freectx);
using Duplicate = CONVOY_SLOT(ASYM_CIPHER_DUPCTX, asym_cipher_dupctx);
using EncryptInit = CONVOY_SLOT(ASYM_CIPHER_ENCRYPT_INIT, asym_cipher_encrypt_init);
using DecryptInit = CONVOY_SLOT(ASYM_CIPHER_DECRYPT_INIT, asym_cipher_decrypt_init);
using Encrypt = CONVOY_SLOT(ASYM_CIPHER_ENCRYPT, asym_cipher_encrypt);
using Decrypt = CONVOY_SLOT(ASYM_CIPHER_DECRYPT, asym_cipher_decrypt);
using GetParameters = CONVOY_SLOT(ASYM_CIPHER_GET_CTX_PARAMS, asym_cipher_get_ctx_params);
using SetParameters = CONVOY_SLOT(ASYM_CIPHER_SET_CTX_PARAMS, asym_cipher_set_ctx_params);
using Gettable = CONVOY_SLOT(ASYM_CIPHER_GETTABLE_CTX_PARAMS, asym_cipher_gettable_ctx_params);
using Settable = CONVOY_SLOT(ASYM_CIPHER_SETTABLE_CTX_PARAMS, asym_cipher_settable_ctx_params);

// The default provider's context sees every init and parameter, so it alone decides what is allowed.
class RsaCipherContext final : public Wrapper<Free> {
 public:
  static std::vector<OSSL_DISPATCH> entries() {
    using Context = RsaCipherContext;
    return {
        New::filled_by([](void* provctx) { return guarded([&] { return make(Instance::from(provctx)); }); }),
        deleting<Free, Context>(),
        method<Duplicate, Context, &Context::duplicate>(),
        method<EncryptInit, Context, &Context::init<EncryptInit>>(),
        method<DecryptInit, Context, &Context::init<DecryptInit>>(),
        method<Encrypt, Context, &Context::encrypt>(),
        method<Decrypt, Context, &Context::decrypt>(),
        method<SetParameters, Context, &Context::set_parameters>(),
        forwarded<GetParameters, Context>(),
        forwarded_parameter_list<Gettable, theirs, Context>(),
        forwarded_parameter_list<Settable, theirs, Context>(),
    };
  }

 private:
  RsaCipherContext(void* inner, OSSL_LIB_CTX* library) : Wrapper(theirs(), inner), library_(library) {
    if (!inner) throw std::runtime_error("the default provider could not make an encryption context");
  }

  static const Functions& theirs() { return default_functions<RsaCipherContext>(); }

  static void* make(Instance& instance) {
    OSSL_LIB_CTX* library = instance.library();
    return new RsaCipherContext(theirs().get<New>()(instance.default_context()), library);
  }

  void* duplicate() const {
    auto* copy = new RsaCipherContext(forward<Duplicate>(), library_);
    copy->key_ = key_;
    copy->padding_ = padding_;
    return copy;
  }

  // After a failure the default provider may or may not have taken the key, so only it can answer.
  template <class Init>
  int init(void* keydata, const OSSL_PARAM* parameters) {
    key_.reset();
    padding_.reset();
    const int result = forward<Init>(KeyHandle::inner_of(keydata), parameters);
    if (result > 0) KeyHandle::share(keydata, key_);
    return result;
  }

  int set_parameters(const OSSL_PARAM* parameters) {
    padding_.reset();
    return forward<SetParameters>(parameters);
  }

  int encrypt(std::uint8_t* out, std::size_t* out_size, std::size_t room, const std::uint8_t* in, std::size_t in_size) {
    const auto ask_default = [&] { return forward<Encrypt>(out, out_size, room, in, in_size); };
    if (!out) return ask_default();
    const auto encode = [&](engine::RequestBuffer& requests) {
      return room >= key()->bytes() && rsa::add_encryption(requests, *key(), padding(), {in, in_size});
    };
    const auto decode = [&](const engine::Item& item) {
      *out_size = rsa::read_block(out, item);
      return 1;
    };
    return api::run_rsa_call(key(), rsa::RsaKind::kPublic, encode, decode, ask_default);
  }

  int decrypt(std::uint8_t* out, std::size_t* out_size, std::size_t room, const std::uint8_t* in, std::size_t in_size) {
    const auto ask_default = [&] { return forward<Decrypt>(out, out_size, room, in, in_size); };
    if (!out) return ask_default();
    const auto encode = [&](engine::RequestBuffer& requests) {
      return room >= key()->bytes() && rsa::add_decryption(requests, *key(), padding(), {in, in_size}, library_);
    };
    const auto decode = [&](const engine::Item& item) {
      const auto size = rsa::read_plaintext(out, item, *padding());
      if (size) {
        *out_size = *size;
        return 1;
      }
      ERR_raise(ERR_LIB_RSA, RSA_R_OAEP_DECODING_ERROR);  // As the default provider does, whatever the fault.
      return 0;
    };
    // Looking first costs little beside a private operation, and keeps TLS key exchanges from posing as concurrent
    // callers.
    const bool is_supported = key() && padding() && padding()->can_unpad(key()->bytes());
    return api::run_rsa_call(is_supported ? key() : nullptr, rsa::RsaKind::kPrivate, encode, decode, ask_default);
  }

  const rsa::LazyRsaKey* key() const { return ManagedRsaKey::from(key_.get()); }

  // Null if only the default provider can answer.
  const rsa::EncryptionPadding* padding() {
    if (!padding_) padding_ = read_padding();
    return padding_->get();
  }

  std::shared_ptr<const rsa::EncryptionPadding> read_padding() const {
    int mode = 0;
    std::array<char, 64> digest{};
    std::array<char, 64> mask_digest{};
    const std::uint8_t* label = nullptr;
    OSSL_PARAM wanted[] = {
        OSSL_PARAM_octet_ptr(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, &label, 0),
        OSSL_PARAM_int(OSSL_ASYM_CIPHER_PARAM_PAD_MODE, &mode),
        OSSL_PARAM_utf8_string(OSSL_ASYM_CIPHER_PARAM_OAEP_DIGEST, digest.data(), digest.size() - 1),
        OSSL_PARAM_utf8_string(OSSL_ASYM_CIPHER_PARAM_MGF1_DIGEST, mask_digest.data(), mask_digest.size() - 1),
        OSSL_PARAM_END,
    };
    if (forward<GetParameters>(wanted) != 1 || !OSSL_PARAM_modified(&wanted[0])) return nullptr;
    return rsa::encryption_padding({mode, digest.data(), mask_digest.data(), 0, {label, wanted[0].return_size}},
                                   library_);
  }

  OSSL_LIB_CTX* library_;
  std::shared_ptr<Key> key_;
  std::optional<std::shared_ptr<const rsa::EncryptionPadding>> padding_;
};

}  // namespace

void add_rsa_encryption(StandIns& stand_ins, const HostProvider& default_provider) {
  stand_ins.add<RsaCipherContext>(OSSL_OP_ASYM_CIPHER, default_provider.algorithm(OSSL_OP_ASYM_CIPHER, "RSA"));
}

}  // namespace convoy::provider
