// Verifying P-256 signatures, under keys that are new, frequent or short-lived.
#include <openssl/core_names.h>
#include <openssl/err.h>

#include <atomic>
#include <map>
#include <optional>
#include <utility>

#include "convoy/p256.h"
#include "tools/bench/operations/crypto_mb.h"
#include "tools/bench/operations/inputs.h"
#include "tools/bench/operations/operations.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

struct Signature {
  p256::P256Request request;
  std::array<std::uint8_t, 32> message;
  std::array<std::uint8_t, 64> raw;
  std::array<std::uint8_t, 65> point;
  std::array<std::uint8_t, 72> der;
  std::uint8_t der_size;
};

// Signs a million digests in seconds, by means that would betray real keys: those are consecutive, and a signer has
// only one nonce. A verifier's work is the same.
class Signer {
 public:
  explicit Signer(std::size_t seed) : random_(seed) {
    const Owned<BIGNUM> nonce = random_number(random_, 31);
    require(EC_POINT_mul(curve_.get(), point_.get(), nonce.get(), nullptr, nullptr, pool_.get()) &&
                EC_POINT_get_affine_coordinates(curve_.get(), point_.get(), r_.get(), nullptr, pool_.get()) &&
                BN_nnmod(r_.get(), r_.get(), order_, pool_.get()) &&
                BN_mod_inverse(nonce_inverse_.get(), nonce.get(), order_, pool_.get()),
            "cannot make a nonce");
  }

  void choose_key(std::size_t number) {
    const std::optional<std::size_t> last = std::exchange(key_number_, number);
    if (last == number) return;
    if (last == number - 1) return next_key();
    Random fixed;
    secret_ = random_number(fixed, 31);
    require(BN_add_word(secret_.get(), number) &&
                EC_POINT_mul(curve_.get(), point_.get(), secret_.get(), nullptr, nullptr, pool_.get()),
            "cannot make a key");
  }

  // s = (digest + r * secret) / nonce. A forgery is 1 / nonce off.
  void sign(Signature& out, bool is_forged) {
    fill_randomly(random_, out.message);
    require(
        EVP_Digest(out.message.data(), out.message.size(), out.request.digest.data(), nullptr, sha256_.get(), nullptr),
        "cannot hash");
    const Owned<BIGNUM> digest(BN_bin2bn(out.request.digest.data(), 32, nullptr)), s(BN_new());
    require(BN_mul(s.get(), r_.get(), secret_.get(), pool_.get()) && BN_add(s.get(), s.get(), digest.get()) &&
                BN_add_word(s.get(), is_forged ? 1 : 0) &&
                BN_mod_mul(s.get(), s.get(), nonce_inverse_.get(), order_, pool_.get()) &&
                EC_POINT_point2oct(curve_.get(), point_.get(), POINT_CONVERSION_UNCOMPRESSED, out.point.data(),
                                   out.point.size(), pool_.get()),
            "cannot sign");
    p256::P256Request& request = out.request;
    store(r_, request.r);
    store(s, request.s);
    std::copy_n(&out.point[1], 32, request.key_x.begin());
    std::copy_n(&out.point[33], 32, request.key_y.begin());
    request.key_form = p256::P256KeyForm::kUncompressed;
    std::ranges::copy(request.s, std::ranges::copy(request.r, out.raw.begin()).out);

    const Owned<ECDSA_SIG> pair(ECDSA_SIG_new());
    ECDSA_SIG_set0(pair.get(), BN_dup(r_.get()), BN_dup(s.get()));
    std::uint8_t* der = out.der.data();
    out.der_size = static_cast<std::uint8_t>(i2d_ECDSA_SIG(pair.get(), &der));
  }

 private:
  void next_key() {
    require(BN_add_word(secret_.get(), 1) && EC_POINT_add(curve_.get(), point_.get(), point_.get(),
                                                          EC_GROUP_get0_generator(curve_.get()), pool_.get()),
            "cannot make a key");
  }

  std::optional<std::size_t> key_number_;
  Random random_;
  Owned<EVP_MD> sha256_{EVP_MD_fetch(nullptr, "SHA256", nullptr)};
  Owned<BN_CTX> pool_{BN_CTX_new()};
  Owned<EC_GROUP> curve_{EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1)};
  const BIGNUM* order_ = EC_GROUP_get0_order(curve_.get());
  Owned<EC_POINT> point_{EC_POINT_new(curve_.get())};
  Owned<BIGNUM> secret_, r_{BN_new()}, nonce_inverse_{BN_new()};
};

// These two give null if OpenSSL fails.
Owned<EVP_PKEY> key_of(OSSL_LIB_CTX* library, Signature& signature) {
  char curve[] = "prime256v1";
  OSSL_PARAM parameters[] = {
      OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve, sizeof curve - 1),
      OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, signature.point.data(), signature.point.size()), OSSL_PARAM_END};
  return import_key(library, "EC", EVP_PKEY_PUBLIC_KEY, parameters);
}

Owned<EVP_PKEY_CTX> verifier_for(OSSL_LIB_CTX* library, Signature& signature) {
  const Owned<EVP_PKEY> key = key_of(library, signature);
  Owned<EVP_PKEY_CTX> verifier(key ? EVP_PKEY_CTX_new_from_pkey(library, key.get(), nullptr) : nullptr);
  return EVP_PKEY_verify_init(verifier.get()) == 1 ? std::move(verifier) : nullptr;
}

int verify(EVP_PKEY_CTX* verifier, const Signature& signature) {
  const auto& digest = signature.request.digest;
  return EVP_PKEY_verify(verifier, signature.der.data(), signature.der_size, digest.data(), digest.size());
}

int verify_message(OSSL_LIB_CTX* library, EVP_PKEY* key, const Signature& signature) {
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  if (EVP_DigestVerifyInit_ex(context.get(), nullptr, "SHA256", library, nullptr, key, nullptr) != 1) return -1;
  return EVP_DigestVerify(context.get(), signature.der.data(), signature.der_size, signature.message.data(),
                          signature.message.size());
}

// The first of more key numbers than any benchmark needs, and which no other has used. So none finds another's tables.
std::size_t unused_keys() {
  static std::atomic<std::size_t> series = 0;
  return ++series << 32;
}

class Ecdsa final : public Subject {
 public:
  Ecdsa(EcdsaWork work, Seconds row_time) : work_(work), row_time_(row_time) {}

  const engine::Workload& workload() const override { return p256::p256_verify(); }

  std::vector<Baseline> other_baselines() override {
    if constexpr (crypto_mb::kIsBuilt) {
      const auto caller = [this](Turns turns) -> Call {
        return [this, turns]() mutable {
          crypto_mb::Lanes<const p256::P256Request> requests;
          for (auto& request : requests) request = &pool_[turns.take()].request;
          return crypto_mb::verify(requests);
        };
      };
      if (crypto_mb::runs_here() && !work_.is_forged) return {{"crypto_mb", crypto_mb::kLanes, caller}};
    }
    return {};
  }

  void resize_pool(std::size_t count) override {
    pool_.resize(count);
    items_.resize(count);
    statuses_.resize(count);
  }

  void make_inputs(Range run) override {
    Signer signer(run.first);
    for (std::size_t i = run.first; i < run.first + run.count; ++i) {
      signer.choose_key(first_key_ + (work_.keys > 0 ? i % work_.keys : i / work_.uses));
      Signature& made = pool_[i];
      signer.sign(made, work_.is_forged);
      items_[i] = {made.request.digest.data(), made.request.digest.size(), made.raw.data(), made.raw.size(),
                   made.point.data(),          made.point.size()};
    }
  }

  Call evp_caller(OSSL_LIB_CTX* library, Turns turns) override {
    if (work_.caller == EcdsaWork::Caller::kKey) return with_fresh_contexts(library, turns);
    if (work_.caller == EcdsaWork::Caller::kContext) {
      return work_.keys > 0 ? with_one_context(library, turns) : with_new_keys(library, turns.stride);
    }
    return [this, library, turns]() mutable {
      Signature& signature = pool_[turns.take()];
      return is_right(verify(verifier_for(library, signature).get(), signature));
    };
  }

  void run_array(Range range) override {
    convoy_p256_verify(CONVOY_SIGNATURE_RAW, &items_[range.first], range.count, &statuses_[range.first]);
  }
  bool check_array(Range range) override {
    return take_statuses(statuses_, range, work_.is_forged ? CONVOY_BAD_SIGNATURE : CONVOY_OK);
  }

  void add_request(std::size_t index, engine::RequestBuffer& requests) override {
    const engine::Item item = requests.add(sizeof(p256::P256Request), sizeof(p256::P256Result));
    item.request_as<p256::P256Request>() = pool_[index].request;
    item.result_as<p256::P256Result>() = {};
  }
  bool is_answer(std::size_t /*index*/, const engine::Item& item) override {
    return item.result_as<p256::P256Result>().verdict ==
           (work_.is_forged ? p256::P256Verdict::kInvalidSignature : p256::P256Verdict::kValid);
  }

 private:
  bool is_right(int answer) const {
    if (answer != 1) ERR_clear_error();
    return answer == (work_.is_forged ? 0 : 1);
  }

  // The caller keeps to one key, and takes only its signatures. The number of keys divides kRun.
  Call with_one_context(OSSL_LIB_CTX* library, Turns turns) {
    turns.stride = (turns.stride + work_.keys - 1) / work_.keys * work_.keys;
    const std::shared_ptr<EVP_PKEY_CTX> verifier = verifier_for(library, pool_[turns.next]);
    require(verifier != nullptr, "cannot import a P-256 key");
    return [this, verifier, turns]() mutable { return is_right(verify(verifier.get(), pool_[turns.take()])); };
  }

  // The callers share the keys. A thousand take longer to earn their tables than a row warms up for, so that comes
  // first.
  Call with_fresh_contexts(OSSL_LIB_CTX* library, Turns turns) {
    std::vector<Owned<EVP_PKEY>>& keys = keys_[library];
    if (keys.empty()) {
      for (std::size_t i = 0; i < work_.keys; ++i) keys.push_back(key_of(library, pool_[i]));
      const Seconds end = engine::now() + 4 * row_time_;
      for (std::size_t done = 0; done < 32 * kRun && engine::now() < end; done += kRun / 4) {
        run_array({done % pool_.size(), kRun / 4});
      }
    }
    return [this, library, &keys, turns]() mutable {
      const std::size_t index = turns.take();
      return is_right(verify_message(library, keys[index % work_.keys].get(), pool_[index]));
    };
  }

  // Each caller of each row has keys of its own, and enough that two cores do not come round to them often.
  Call with_new_keys(OSSL_LIB_CTX* library, std::size_t callers) {
    struct Inputs {
      std::vector<Signature> signatures;
      std::vector<Owned<EVP_PKEY_CTX>> verifiers;
    };
    const auto keys = static_cast<std::size_t>(row_time_ * (work_.uses > 1 ? 8192 : 32768)) / callers + 1;
    const auto inputs = std::make_shared<Inputs>();
    const std::size_t first_key = unused_keys();
    Signer signer(first_key);
    for (std::size_t key = 0; key < keys; ++key) {
      signer.choose_key(first_key + key);
      for (std::size_t use = 0; use < work_.uses; ++use)
        signer.sign(inputs->signatures.emplace_back(), work_.is_forged);
      inputs->verifiers.push_back(verifier_for(library, inputs->signatures.back()));
    }
    return [this, inputs, turns = Turns{0, 1, keys * work_.uses}]() mutable {
      const std::size_t index = turns.take();
      return is_right(verify(inputs->verifiers[index / work_.uses].get(), inputs->signatures[index]));
    };
  }

  const EcdsaWork work_;
  const Seconds row_time_;
  const std::size_t first_key_ = unused_keys();
  std::map<OSSL_LIB_CTX*, std::vector<Owned<EVP_PKEY>>> keys_;
  std::vector<Signature> pool_;
  std::vector<convoy_p256_item> items_;
  std::vector<convoy_status> statuses_;
};

}  // namespace

void bench_ecdsa(Session& session, EcdsaWork work) {
  Ecdsa subject(work, session.options().seconds);
  measure_every_path(session, subject);
}

}  // namespace convoy::tools::bench
