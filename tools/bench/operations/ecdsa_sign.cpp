// Signing with P-256. Verifying takes many times longer, so the default provider checks a sample, untimed.
#include <openssl/core_names.h>

#include <memory>

#include "convoy/p256.h"
#include "core/p256/default_verifier.h"
#include "core/p256/encoding.h"
#include "core/p256/sign/workload.h"
#include "tools/bench/operations/crypto_mb.h"
#include "tools/bench/operations/inputs.h"
#include "tools/bench/operations/operations.h"

namespace convoy::tools::bench {
namespace {

class EcdsaSigning final : public Subject {
 public:
  explicit EcdsaSigning(bool has_fresh_contexts) : has_fresh_contexts_(has_fresh_contexts) {
    Random fixed;
    const Owned<BIGNUM> secret = random_number(fixed, 31);
    const Owned<EC_GROUP> curve(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
    const Owned<EC_POINT> point(EC_POINT_new(curve.get()));
    require(EC_POINT_mul(curve.get(), point.get(), secret.get(), nullptr, nullptr, nullptr) &&
                EC_POINT_point2oct(curve.get(), point.get(), POINT_CONVERSION_UNCOMPRESSED, point_.data(),
                                   point_.size(), nullptr),
            "cannot make a key");
    store(secret, key_);
  }

  const engine::Workload& workload() const override { return p256::p256_sign(); }

  // It is handed random nonces, with no hedging.
  std::vector<Baseline> other_baselines() override {
    if constexpr (crypto_mb::kIsBuilt) {
      const auto caller = [this](Turns turns) -> Call {
        return [this, turns]() mutable {
          crypto_mb::Lanes<const p256::P256Number> digests;
          crypto_mb::Lanes<Input> inputs;
          for (std::size_t lane = 0; lane < inputs.size(); ++lane) {
            digests[lane] = &(inputs[lane] = &pool_[turns.take()])->digest;
          }
          std::array<p256::Signature, crypto_mb::kLanes> made;
          const bool is_signed = crypto_mb::sign(key_, digests, made);
          for (std::size_t lane = 0; is_signed && lane < inputs.size(); ++lane) {
            inputs[lane]->size = p256::write_der_signature(inputs[lane]->der.data(), made[lane].r, made[lane].s);
          }
          return is_signed;
        };
      };
      if (crypto_mb::runs_here() && !has_fresh_contexts_) return {{"crypto_mb", crypto_mb::kLanes, caller}};
    }
    return {};
  }

  void resize_pool(std::size_t count) override {
    pool_.resize(count);
    items_.resize(count);
    statuses_.resize(count);
  }

  void make_inputs(Range run) override {
    Random random(run.first);
    const Owned<EVP_MD> sha256(EVP_MD_fetch(nullptr, "SHA256", nullptr));
    for (std::size_t i = run.first; i < run.first + run.count; ++i) {
      Input& input = pool_[i] = {};
      fill_randomly(random, input.message);
      require(
          EVP_Digest(input.message.data(), input.message.size(), input.digest.data(), nullptr, sha256.get(), nullptr),
          "cannot hash");
      items_[i] = {input.digest.data(), input.digest.size(), key_.data(),
                   key_.size(),         input.der.data(),    input.der.size()};
    }
  }

  Call evp_caller(OSSL_LIB_CTX* library, Turns turns) override {
    const std::shared_ptr<EVP_PKEY> key = key_in(library);
    const std::shared_ptr<EVP_PKEY_CTX> signer =
        Owned<EVP_PKEY_CTX>(EVP_PKEY_CTX_new_from_pkey(library, key.get(), nullptr));
    require(EVP_PKEY_sign_init(signer.get()) == 1, "cannot import a P-256 key");
    return [this, library, key, signer, turns]() mutable {
      Input& input = pool_[turns.take()];
      input.size = input.der.size();
      if (has_fresh_contexts_) return sign_message(library, key.get(), input);
      return EVP_PKEY_sign(signer.get(), input.der.data(), &input.size, input.digest.data(), input.digest.size()) == 1;
    };
  }

  void run_array(Range range) override {
    convoy_p256_sign(CONVOY_SIGNATURE_DER, &items_[range.first], range.count, &statuses_[range.first]);
  }

  bool check_array(Range range) override {
    for (std::size_t i = range.first; i < range.first + range.count; ++i) pool_[i].size = items_[i].signature_size;
    return take_statuses(statuses_, range) && has_right_samples(range, 1);
  }

  // Signing never runs on a device.
  void add_request(std::size_t /*index*/, engine::RequestBuffer& /*requests*/) override {}
  bool is_answer(std::size_t /*index*/, const engine::Item& /*item*/) override { return false; }

  // Of the signatures that the range last received.
  bool has_right_samples(Range range, std::size_t samples) {
    while (samples-- > 0) {
      const Input& input = pool_[range.first + sampler_() % range.count];
      p256::P256Request request = {.digest = input.digest};
      if (input.size == 0) continue;
      if (!p256::read_public_key(request, point_) ||
          !p256::read_der_signature(request, {input.der.data(), input.size}) ||
          p256::verify_by_default(request) != p256::P256Verdict::kValid) {
        return false;
      }
    }
    return true;
  }

  std::size_t pool_size() const { return pool_.size(); }

 private:
  struct Input {
    std::array<std::uint8_t, 32> message;
    p256::P256Number digest;
    std::array<std::uint8_t, p256::kMostDerBytes> der;
    std::size_t size;  // 0 until it has been signed.
  };

  Owned<EVP_PKEY> key_in(OSSL_LIB_CTX* library) {
    char curve[] = "prime256v1";
    p256::P256Number native;
    std::ranges::reverse_copy(key_, native.begin());
    OSSL_PARAM parameters[] = {OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve, sizeof curve - 1),
                               OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point_.data(), point_.size()),
                               OSSL_PARAM_BN(OSSL_PKEY_PARAM_PRIV_KEY, native.data(), native.size()), OSSL_PARAM_END};
    return import_key(library, "EC", EVP_PKEY_KEYPAIR, parameters);
  }

  static bool sign_message(OSSL_LIB_CTX* library, EVP_PKEY* key, Input& input) {
    const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
    return EVP_DigestSignInit_ex(context.get(), nullptr, "SHA256", library, nullptr, key, nullptr) == 1 &&
           EVP_DigestSign(context.get(), input.der.data(), &input.size, input.message.data(), input.message.size()) ==
               1;
  }

  const bool has_fresh_contexts_;
  p256::P256Number key_;
  std::array<std::uint8_t, 65> point_;
  Random sampler_;
  std::vector<Input> pool_;
  std::vector<convoy_p256_sign_item> items_;
  std::vector<convoy_status> statuses_;
};

}  // namespace

void bench_ecdsa_signing(Session& session, bool has_fresh_contexts) {
  EcdsaSigning subject(has_fresh_contexts);
  measure_every_path(session, subject);
  require(subject.has_right_samples({0, subject.pool_size()}, 256), "a signature was wrong");
}

}  // namespace convoy::tools::bench
