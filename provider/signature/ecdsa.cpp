#include "provider/signature/ecdsa.h"

#include <openssl/core_names.h>

#include "core/operations.h"
#include "core/p256/encoding.h"
#include "core/p256/key_uses.h"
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

  bool read_digest(P256Request& request, Subject& subject) {
    const auto digest = subject.digest();
    if (!digest || !takes_digest_of_size(digest->size())) return false;
    p256::read_digest(request, *digest);
    return true;
  }

 private:
  const EcKey& ec_key() const { return static_cast<const EcKey&>(*key()); }

  bool may_offload(Purpose purpose) const override {
    return purpose == Purpose::kVerify && key() && ec_key().is_p256();
  }
  int verify(Bytes signature, Subject& subject) override;
  void parameters_changed(const OSSL_PARAM* /*given*/) override { digest_size_.reset(); }

  bool takes_digest_of_size(std::size_t size) {
    if (!digest_size_) {
      std::size_t required = 0;
      OSSL_PARAM wanted[] = {OSSL_PARAM_size_t(OSSL_SIGNATURE_PARAM_DIGEST_SIZE, &required), OSSL_PARAM_END};
      if (!get(wanted)) return false;
      digest_size_ = required;
    }
    return *digest_size_ == 0 || *digest_size_ == size;
  }

  std::optional<std::size_t> digest_size_;  // 0 for any.
};

class Verification final : public engine::Task {
 public:
  Verification(EcdsaContext& context, Bytes signature, Subject& subject)
      : context_(context), subject_(subject), is_readable_(context.read(request_, signature)) {}

  const engine::Workload& workload() const { return is_readable_ ? p256::workload_for(request_) : p256::p256_verify(); }
  int result() const { return result_; }

  bool encode(std::size_t /*index*/, engine::RequestBuffer& requests) override {
    if (!is_readable_ || !context_.read_digest(request_, subject_)) return false;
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
