#include "provider/signature/ecdsa.h"

#include <openssl/core_names.h>
#include <openssl/rand.h>

#include "core/base/traces.h"
#include "core/operations.h"
#include "core/p256/encoding.h"
#include "core/p256/key_uses.h"
#include "core/p256/sign/workload.h"
#include "provider/keymgmt/ec.h"
#include "provider/runtime/process.h"
#include "provider/signature/algorithm.h"

namespace convoy::provider {
namespace {

using p256::P256Request;
using p256::P256Result;
using p256::P256Verdict;

class EcdsaContext final : public SignatureContext {
 public:
  static constexpr bool kTakesEcKeys = true;

  using SignatureContext::SignatureContext;

  // Whatever is malformed or out of range is left to the default provider, for the sake of its exact return value and
  // errors. Fills all but the digest.
  bool read(P256Request& request, Bytes signature) const {
    return p256::read_der_signature(request, signature) && p256::is_signature_in_range(request) &&
           p256::read_public_key(request, ec_key().public_point());
  }

  bool read_digest(p256::P256Number& number, Subject& subject) {
    const auto digest = subject.digest();
    if (!digest || !settings() || (settings()->digest_size != 0 && settings()->digest_size != digest->size())) {
      return false;
    }
    p256::read_digest(number, *digest);
    return true;
  }

  bool wants_random_nonce() { return settings() && settings()->nonce_type == 0; }
  const EcKey& ec_key() const { return static_cast<const EcKey&>(*key()); }
  using SignatureContext::library;

 private:
  // What the default provider's context is set to.
  struct Settings {
    std::size_t digest_size = 0;  // 0 for any.
    unsigned nonce_type = 0;      // OpenSSL 3.2 added deterministic nonces.
  };

  bool may_offload(Purpose purpose) const override {
    return key() && ec_key().is_p256() && (purpose == Purpose::kVerify || !may_have_fixed_nonce_);
  }
  int verify(Bytes signature, Subject& subject) override;
  int sign(Output signature, Subject& subject) override;

  void parameters_changed(const OSSL_PARAM* given) override {
    settings_.reset();
    may_have_fixed_nonce_ = may_have_fixed_nonce_ || OSSL_PARAM_locate_const(given, OSSL_SIGNATURE_PARAM_KAT);
  }

  const std::optional<Settings>& settings() {
    if (!settings_) {
      Settings now;
      OSSL_PARAM wanted[] = {OSSL_PARAM_size_t(OSSL_SIGNATURE_PARAM_DIGEST_SIZE, &now.digest_size),
                             OSSL_PARAM_uint("nonce-type", &now.nonce_type), OSSL_PARAM_END};
      if (get(wanted)) settings_ = now;
    }
    return settings_;
  }

  std::optional<Settings> settings_;
  bool may_have_fixed_nonce_ = false;  // A known-answer test's cannot be read back, and outlasts its parameter.
};

class Verification final : public engine::Task {
 public:
  Verification(EcdsaContext& context, Bytes signature, Subject& subject)
      : context_(context), subject_(subject), is_readable_(context.read(request_, signature)) {}

  const engine::Workload& workload() const { return is_readable_ ? p256::workload_for(request_) : p256::p256_verify(); }
  int result() const { return result_; }

  bool encode(std::size_t /*index*/, engine::RequestBuffer& requests) override {
    if (!is_readable_ || !context_.read_digest(request_.digest, subject_)) return false;
    requests.add(sizeof(P256Request), sizeof(P256Result)).request_as<P256Request>() = request_;
    return true;
  }

  void decode(std::size_t /*index*/, const engine::Item& item) override {
    result_ = item.result_as<P256Result>().verdict == P256Verdict::kValid ? 1 : 0;
  }

  void compute(std::size_t /*index*/) override {
    result_ = subject_.ask_default();
    if (is_readable_) p256::note_answered_by_default(request_);
  }

  bool was_typical(std::size_t /*index*/) const override { return result_ == 1; }

 private:
  EcdsaContext& context_;
  Subject& subject_;
  P256Request request_;
  bool is_readable_;
  int result_ = 0;
};

class Signing final : public engine::Task {
 public:
  Signing(EcdsaContext& context, Output signature, Subject& subject)
      : context_(context), signature_(signature), subject_(subject) {}

  int result() const { return result_; }

  // Whatever the default provider would refuse is left to it, for the sake of its errors.
  bool encode(std::size_t /*index*/, engine::RequestBuffer& requests) override {
    p256::P256Number digest;
    if (lacks_entropy_ || signature_.room < p256::kMostDerBytes || !context_.wants_random_nonce() ||
        !context_.read_digest(digest, subject_)) {
      return false;
    }
    const TraceWiper<512> wiper;  // Another thread may sign, and this one would then keep the key in its registers.
    const engine::Item item = requests.add(sizeof(p256::SigningRequest), sizeof(p256::Signature));
    if (read_secrets(item.request_as<p256::SigningRequest>() = {.digest = digest})) return true;
    wipe(item.request);
    requests.remove_last();
    return false;
  }

  void decode(std::size_t /*index*/, const engine::Item& item) override {
    const auto& [r, s] = item.result_as<p256::Signature>();
    *signature_.size = p256::write_der_signature(signature_.data, r, s);
    result_ = 1;
  }

  void compute(std::size_t /*index*/) override {
    if (!lacks_entropy_) result_ = subject_.ask_default();
  }

  bool was_typical(std::size_t /*index*/) const override { return result_ == 1; }

  // HAProxy signs the certificates that it generates while it holds a lock.
  bool may_pause() const override { return !subject_.is_der_sequence(); }

 private:
  [[gnu::noinline]] bool read_secrets(p256::SigningRequest& request) {
    lacks_entropy_ = RAND_priv_bytes_ex(context_.library(), request.entropy.data(), request.entropy.size(), 0) <= 0;
    if (lacks_entropy_) ERR_raise(ERR_LIB_EC, EC_R_RANDOM_NUMBER_GENERATION_FAILED);
    return !lacks_entropy_ && context_.ec_key().read_private_scalar(request.key);
  }

  EcdsaContext& context_;
  const Output signature_;
  Subject& subject_;
  bool lacks_entropy_ = false;
  int result_ = 0;
};

int EcdsaContext::sign(Output signature, Subject& subject) {
  if (!may_offload(Purpose::kSign)) {
    runtime::engine().count_unsupported(kEcdsaSign);
    return subject.ask_default();
  }
  Signing signing(*this, signature, subject);
  runtime::engine().run(p256::p256_sign(), signing);
  return signing.result();
}

// An exception would become 0, which is ECDSA's verdict on a signature and not its failure.
int EcdsaContext::verify(Bytes signature, Subject& subject) try {
  if (!may_offload(Purpose::kVerify)) {
    runtime::engine().count_unsupported(kEcdsaVerify);
    return subject.ask_default();
  }
  engine::Engine& engine = runtime::engine();
  Verification verification(*this, signature, subject);
  engine.run(verification.workload(), verification);
  return verification.result();
} catch (const std::bad_alloc&) {
  return subject.ask_default();
}

}  // namespace

void add_ecdsa(StandIns& stand_ins, const HostProvider& default_provider) {
  add_signature_algorithms<EcdsaContext>(stand_ins, default_provider, "ECDSA");
}

}  // namespace convoy::provider
