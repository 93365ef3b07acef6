// Verifying P-256 signatures: each under a key of its own, or all under a few keys.
#include <openssl/core_names.h>

#include <limits>

#include "convoy/p256.h"
#include "tools/bench/operations/crypto_mb.h"
#include "tools/bench/operations/inputs.h"
#include "tools/bench/operations/operations.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

constexpr std::size_t kRepeatedKeys = 64;
static_assert(Subject::kRun % kRepeatedKeys == 0);

struct Signature {
  workloads::P256Request request;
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
    Random fixed;
    secret_ = random_number(fixed, 31);
    require(BN_add_word(secret_.get(), number) &&
                EC_POINT_mul(curve_.get(), point_.get(), secret_.get(), nullptr, nullptr, pool_.get()),
            "cannot make a key");
  }

  void next_key() {
    require(BN_add_word(secret_.get(), 1) && EC_POINT_add(curve_.get(), point_.get(), point_.get(),
                                                          EC_GROUP_get0_generator(curve_.get()), pool_.get()),
            "cannot make a key");
  }

  // s = (digest + r * secret) / nonce.
  void sign(Signature& out) {
    const Owned<BIGNUM> digest = random_number(random_, 32), s(BN_new());
    require(BN_mul(s.get(), r_.get(), secret_.get(), pool_.get()) && BN_add(s.get(), s.get(), digest.get()) &&
                BN_mod_mul(s.get(), s.get(), nonce_inverse_.get(), order_, pool_.get()) &&
                EC_POINT_point2oct(curve_.get(), point_.get(), POINT_CONVERSION_UNCOMPRESSED, out.point.data(),
                                   out.point.size(), pool_.get()),
            "cannot sign");
    workloads::P256Request& request = out.request;
    store(digest, request.digest);
    store(r_, request.r);
    store(s, request.s);
    std::copy_n(&out.point[1], 32, request.key_x.begin());
    std::copy_n(&out.point[33], 32, request.key_y.begin());
    request.key_form = workloads::P256KeyForm::kUncompressed;
    std::ranges::copy(request.s, std::ranges::copy(request.r, out.raw.begin()).out);

    const Owned<ECDSA_SIG> pair(ECDSA_SIG_new());
    ECDSA_SIG_set0(pair.get(), BN_dup(r_.get()), BN_dup(s.get()));
    std::uint8_t* der = out.der.data();
    out.der_size = static_cast<std::uint8_t>(i2d_ECDSA_SIG(pair.get(), &der));
  }

 private:
  Random random_;
  Owned<BN_CTX> pool_{BN_CTX_new()};
  Owned<EC_GROUP> curve_{EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1)};
  const BIGNUM* order_ = EC_GROUP_get0_order(curve_.get());
  Owned<EC_POINT> point_{EC_POINT_new(curve_.get())};
  Owned<BIGNUM> secret_, r_{BN_new()}, nonce_inverse_{BN_new()};
};

// Null if OpenSSL fails.
Owned<EVP_PKEY_CTX> verifier_for(OSSL_LIB_CTX* library, Signature& signature) {
  char curve[] = "prime256v1";
  OSSL_PARAM parameters[] = {
      OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve, sizeof curve - 1),
      OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, signature.point.data(), signature.point.size()), OSSL_PARAM_END};
  const Owned<EVP_PKEY> key = import_key(library, "EC", EVP_PKEY_PUBLIC_KEY, parameters);
  Owned<EVP_PKEY_CTX> verifier(key ? EVP_PKEY_CTX_new_from_pkey(library, key.get(), nullptr) : nullptr);
  return EVP_PKEY_verify_init(verifier.get()) == 1 ? std::move(verifier) : nullptr;
}

bool verifies(EVP_PKEY_CTX* verifier, const Signature& signature) {
  const auto& digest = signature.request.digest;
  return EVP_PKEY_verify(verifier, signature.der.data(), signature.der_size, digest.data(), digest.size()) == 1;
}

class Ecdsa final : public Subject {
 public:
  explicit Ecdsa(KeyUse use) : use_(use) {}

  const batch::Workload& workload() const override { return workloads::p256_verify(); }

  std::vector<Baseline> other_baselines() override {
    if constexpr (crypto_mb::kIsBuilt) {
      const auto caller = [this](Turns turns) -> Call {
        return [this, turns]() mutable {
          crypto_mb::Lanes<const workloads::P256Request> requests;
          for (auto& request : requests) request = &pool_[turns.take()].request;
          return crypto_mb::verify(requests);
        };
      };
      if (crypto_mb::runs_here()) return {{"crypto_mb", crypto_mb::kLanes, caller}};
    }
    return {};
  }

  void resize_pool(std::size_t count) override {
    pool_.resize(count);
    items_.resize(count);
    statuses_.resize(count);
  }

  void make_inputs(Range run) override {
    const std::size_t keys = use_ == KeyUse::kRepeated ? kRepeatedKeys : std::numeric_limits<std::size_t>::max();
    Signer signer(run.first);
    for (std::size_t i = run.first; i < run.first + run.count; ++i, signer.next_key()) {
      if (i == run.first || i % keys == 0) signer.choose_key(i % keys);
      Signature& made = pool_[i];
      signer.sign(made);
      items_[i] = {made.request.digest.data(), made.request.digest.size(), made.raw.data(), made.raw.size(),
                   made.point.data(),          made.point.size()};
    }
  }

  // A new key is imported as part of the call. A caller with a repeated key keeps it, and takes only its signatures.
  Call evp_caller(OSSL_LIB_CTX* library, Turns turns) override {
    if (use_ == KeyUse::kOnce) {
      return [this, library, turns]() mutable {
        Signature& signature = pool_[turns.take()];
        return verifies(verifier_for(library, signature).get(), signature);
      };
    }
    turns.stride = (turns.stride + kRepeatedKeys - 1) / kRepeatedKeys * kRepeatedKeys;
    const std::shared_ptr<EVP_PKEY_CTX> verifier = verifier_for(library, pool_[turns.next]);
    require(verifier != nullptr, "cannot import a P-256 key");
    return [this, verifier, turns]() mutable { return verifies(verifier.get(), pool_[turns.take()]); };
  }

  void run_array(Range range) override {
    convoy_p256_verify(CONVOY_SIGNATURE_RAW, &items_[range.first], range.count, &statuses_[range.first]);
  }
  bool check_array(Range range) override { return take_statuses(statuses_, range); }

  void add_request(std::size_t index, batch::RequestBuffer& requests) override {
    const batch::Item item = requests.add(sizeof(workloads::P256Request), sizeof(workloads::P256Result));
    item.request_as<workloads::P256Request>() = pool_[index].request;
    item.result_as<workloads::P256Result>() = {};
  }
  bool is_answer(std::size_t /*index*/, const batch::Item& item) override {
    return item.result_as<workloads::P256Result>().verdict == workloads::P256Verdict::kValid;
  }

 private:
  KeyUse use_;
  std::vector<Signature> pool_;
  std::vector<convoy_p256_item> items_;
  std::vector<convoy_status> statuses_;
};

}  // namespace

void bench_ecdsa(Session& session, KeyUse use) {
  Ecdsa subject(use);
  measure_every_path(session, subject);
}

}  // namespace convoy::tools::bench
