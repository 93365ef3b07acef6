#include "provider/signature/rsa.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <array>

#include "core/rsa/requests.h"
#include "provider/api/rsa_call.h"
#include "provider/keymgmt/rsa.h"
#include "provider/signature/algorithm.h"

namespace convoy::provider {
namespace {

// The errors that the default provider gives for a signature of something else.
int reject() {
  ERR_raise(ERR_LIB_RSA, RSA_R_BAD_SIGNATURE);
  ERR_raise(ERR_LIB_PROV, ERR_R_RSA_LIB);
  return 0;
}

// What the default provider's context is set to. It has already held these to a PSS key's restrictions.
struct ContextSettings {
  int mode = 0;
  int salt_size = 0;
  std::array<char, 64> digest{};
  std::array<char, 64> mask_digest{};
};

class RsaSignatureContext final : public SignatureContext {
 public:
  static constexpr bool kTakesEcKeys = false;

  using SignatureContext::SignatureContext;

 private:
  const rsa::LazyRsaKey* rsa_key() const { return ManagedRsaKey::from(key()); }

  bool may_offload(Purpose purpose) const override {
    return rsa_key() && rsa_key()->workload(purpose == Purpose::kSign ? rsa::RsaKind::kPrivate : rsa::RsaKind::kPublic);
  }

  int sign(Output signature, Subject& subject) override {
    const auto encode = [&](engine::RequestBuffer& requests) {
      if (signature.room < rsa_key()->bytes() || !padding()) return false;
      const auto digest = subject.digest();
      return digest && rsa::add_signing(requests, *rsa_key(), padding(), *digest, library());
    };
    const auto decode = [&](const engine::Item& item) {
      *signature.size = rsa::read_block(signature.data, item);
      return 1;
    };
    // HAProxy signs the certificates that it generates while it holds a lock.
    const bool may_pause = !subject.is_der_sequence();
    const auto ask_default = [&] { return subject.ask_default(); };
    return api::run_rsa_call(rsa_key(), rsa::RsaKind::kPrivate, encode, decode, ask_default, may_pause);
  }

  int verify(Bytes signature, Subject& subject) override {
    std::optional<Bytes> digest;
    const auto encode = [&](engine::RequestBuffer& requests) {
      if (padding()) digest = subject.digest();
      return digest && rsa::add_verification(requests, *rsa_key(), padding(), signature, *digest);
    };
    const auto decode = [&](const engine::Item& item) {
      return rsa::is_verified_var(item, *padding(), *digest) ? 1 : reject();
    };
    return api::run_rsa_call(rsa_key(), rsa::RsaKind::kPublic, encode, decode, [&] { return subject.ask_default(); });
  }

  int recover(Output digest, Bytes signature) override {
    const auto ask_default = [&] { return SignatureContext::recover(digest, signature); };
    if (!digest.data) return ask_default();
    const auto encode = [&](engine::RequestBuffer& requests) {
      const auto needed = padding() ? padding()->room_to_recover(rsa_key()->bytes()) : std::nullopt;
      return needed && digest.room >= *needed &&
             rsa::add_raw(requests, *rsa_key(), rsa::RsaKind::kPublic, signature, library());
    };
    const auto decode = [&](const engine::Item& item) {
      rsa::RsaBlock block(item);
      const auto found = padding()->recover_var(block.bytes());
      if (!found) return reject();
      if (found->empty()) return ask_default();  // Some versions take this for success, and some for failure.
      std::ranges::copy(*found, digest.data);
      *digest.size = found->size();
      return 1;
    };
    return api::run_rsa_call(rsa_key(), rsa::RsaKind::kPublic, encode, decode, ask_default);
  }

  void parameters_changed(const OSSL_PARAM* /*given*/) override { padding_.reset(); }
  bool takes_one_shot_after_update() const override { return false; }

  bool restore_parameters(const Forwarder& copy) const override {
    ContextSettings ours;
    if (!read(ours)) return false;
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_int(OSSL_SIGNATURE_PARAM_PAD_MODE, &ours.mode),
        OSSL_PARAM_construct_utf8_string(OSSL_SIGNATURE_PARAM_MGF1_DIGEST, ours.mask_digest.data(), 0),
        OSSL_PARAM_construct_int(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, &ours.salt_size),
        OSSL_PARAM_END,
    };
    if (ours.mode != RSA_PKCS1_PSS_PADDING) parameters[1] = OSSL_PARAM_END;
    return copy.forward<CONVOY_SLOT(SIGNATURE_SET_CTX_PARAMS, signature_set_ctx_params)>(parameters) > 0;
  }

  bool read(ContextSettings& into) const {
    OSSL_PARAM wanted[] = {
        OSSL_PARAM_int(OSSL_SIGNATURE_PARAM_PAD_MODE, &into.mode),
        OSSL_PARAM_int(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, &into.salt_size),
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, into.digest.data(), into.digest.size() - 1),
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_MGF1_DIGEST, into.mask_digest.data(), into.mask_digest.size() - 1),
        OSSL_PARAM_END,
    };
    return get(wanted);
  }

  // Null if only the default provider can answer.
  const rsa::SignaturePadding* padding() {
    if (!padding_) {
      padding_ = shared_if_unchanged([&]() -> std::shared_ptr<const rsa::SignaturePadding> {
        ContextSettings now;
        if (!read(now)) return nullptr;
        return rsa::signature_padding({now.mode, now.digest.data(), now.mask_digest.data(), now.salt_size}, library(),
                                      properties());
      });
    }
    return padding_->get();
  }

  std::optional<std::shared_ptr<const rsa::SignaturePadding>> padding_;
};

}  // namespace

void add_rsa_signature(StandIns& stand_ins, const HostProvider& default_provider) {
  add_signature_algorithms<RsaSignatureContext>(stand_ins, default_provider, "RSA");
}

}  // namespace convoy::provider
