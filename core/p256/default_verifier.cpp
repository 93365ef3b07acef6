#include "core/p256/default_verifier.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <stdexcept>

#include "core/base/errors.h"
#include "core/base/own_library.h"
#include "core/base/owned.h"
#include "core/p256/cpu/keys.h"

namespace convoy::p256 {
namespace {

void require(bool has_succeeded) {
  if (!has_succeeded) throw std::runtime_error("OpenSSL could not verify a signature, and may be short of memory");
}

Owned<BIGNUM> bignum_of(const P256Number& number) {
  Owned<BIGNUM> value(BN_bin2bn(number.data(), sizeof number, nullptr));
  require(value != nullptr);
  return value;
}

// Whether digest * G + r * key is the point at infinity, and so the sum that verification divides by s.
bool is_sum_infinite(const EC_GROUP* curve, const P256Request& request, Bytes encoded_key) {
  const Owned<BN_CTX> scratch(BN_CTX_new_ex(p256_library()));
  require(scratch && curve);
  const Owned<EC_POINT> key(EC_POINT_new(curve)), sum(EC_POINT_new(curve));
  require(key && sum && EC_POINT_oct2point(curve, key.get(), encoded_key.data(), encoded_key.size(), scratch.get()) &&
          EC_POINT_mul(curve, sum.get(), bignum_of(request.digest).get(), key.get(), bignum_of(request.r).get(),
                       scratch.get()));
  return EC_POINT_is_at_infinity(curve, sum.get()) == 1;
}

// Making a key costs half as much as verifying, so one is kept and only its point is replaced.
class Verifier {
 public:
  Verifier() {
    const Owned<EVP_PKEY_CTX> maker(EVP_PKEY_CTX_new_from_name(p256_library(), "EC", nullptr));
    char group[] = SN_X9_62_prime256v1;
    OSSL_PARAM parameters[] = {OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, group, sizeof group - 1),
                               OSSL_PARAM_END};
    EVP_PKEY* key = nullptr;
    if (maker && EVP_PKEY_fromdata_init(maker.get()) > 0) {
      EVP_PKEY_fromdata(maker.get(), &key, EVP_PKEY_KEY_PARAMETERS, parameters);
    }
    key_.reset(key);
    context_.reset(key ? EVP_PKEY_CTX_new_from_pkey(p256_library(), key, nullptr) : nullptr);
    if (!context_ || EVP_PKEY_verify_init(context_.get()) <= 0) throw std::runtime_error("OpenSSL has no P-256");
  }

  // OpenSSL reports an invalid key, and a sum at infinity, just as it does a shortage of memory. So neither is believed
  // without a second look.
  P256Verdict verify(const P256Request& request) {
    std::array<std::uint8_t, 65> point{static_cast<std::uint8_t>(request.key_form)};
    std::ranges::copy(request.key_y, std::ranges::copy(request.key_x, point.begin() + 1).out);
    const Bytes encoded_key(point.data(), request.key_form == P256KeyForm::kUncompressed ? 65 : 33);
    if (point != point_) {
      point_.reset();
      if (EVP_PKEY_set1_encoded_public_key(key_.get(), encoded_key.data(), encoded_key.size()) <= 0) {
        require(!decode_keys(word_curve(), std::array{&request})[0]);
        return P256Verdict::kInvalidKey;
      }
      point_ = point;
    }

    Owned<BIGNUM> r = bignum_of(request.r), s = bignum_of(request.s);
    require(signature_ != nullptr);
    ECDSA_SIG_set0(signature_.get(), r.release(), s.release());
    std::array<std::uint8_t, 72> der{};
    std::uint8_t* end = der.data();
    require(i2d_ECDSA_SIG(signature_.get(), &end) > 0);
    const int result =
        EVP_PKEY_verify(context_.get(), der.data(), end - der.data(), request.digest.data(), request.digest.size());
    require(result >= 0 || is_sum_infinite(curve(), request, encoded_key));
    return result == 1 ? P256Verdict::kValid : P256Verdict::kInvalidSignature;
  }

 private:
  const EC_GROUP* curve() {
    if (!curve_) curve_.reset(EC_GROUP_new_by_curve_name_ex(p256_library(), nullptr, NID_X9_62_prime256v1));
    return curve_.get();
  }

  Owned<EC_GROUP> curve_;
  Owned<EVP_PKEY> key_;
  Owned<EVP_PKEY_CTX> context_;
  Owned<ECDSA_SIG> signature_{ECDSA_SIG_new()};
  std::optional<std::array<std::uint8_t, 65>> point_;  // What the key holds now.
};

}  // namespace

P256Verdict verify_by_default(const P256Request& request) {
  // A shelf rather than a thread-local, because an array's threads do not outlive it.
  static std::array<std::atomic<Verifier*>, 256> shelf{};
  std::atomic<Verifier*>& place = shelf[static_cast<unsigned>(sched_getcpu()) % shelf.size()];
  std::unique_ptr<Verifier> verifier(place.exchange(nullptr));
  const ErrorsDropped errors_dropped;
  if (!verifier) verifier = std::make_unique<Verifier>();
  const P256Verdict verdict = verifier->verify(request);
  verifier.reset(place.exchange(verifier.release()));
  return verdict;
}

}  // namespace convoy::p256
