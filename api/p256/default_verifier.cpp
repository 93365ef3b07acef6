#include "api/p256/default_verifier.h"

#include <openssl/core_names.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <stdexcept>

#include "api/own_library.h"
#include "base/errors.h"
#include "base/owned.h"

namespace convoy::api {
namespace {

using workloads::P256Request;
using workloads::P256Verdict;

// Making a key costs half as much as verifying, so one is kept and only its point is replaced.
class Verifier {
 public:
  Verifier() {
    const Owned<EVP_PKEY_CTX> maker(EVP_PKEY_CTX_new_from_name(own_library(), "EC", nullptr));
    char group[] = SN_X9_62_prime256v1;
    OSSL_PARAM parameters[] = {OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, group, sizeof group - 1),
                               OSSL_PARAM_END};
    EVP_PKEY* key = nullptr;
    if (maker && EVP_PKEY_fromdata_init(maker.get()) > 0) {
      EVP_PKEY_fromdata(maker.get(), &key, EVP_PKEY_KEY_PARAMETERS, parameters);
    }
    key_.reset(key);
    context_.reset(key ? EVP_PKEY_CTX_new_from_pkey(own_library(), key, nullptr) : nullptr);
    if (!context_ || EVP_PKEY_verify_init(context_.get()) <= 0) throw std::runtime_error("OpenSSL has no P-256");
  }

  P256Verdict verify(const P256Request& request) {
    std::array<std::uint8_t, 65> point{static_cast<std::uint8_t>(request.key_form)};
    std::ranges::copy(request.key_y, std::ranges::copy(request.key_x, point.begin() + 1).out);
    const std::size_t point_size = request.key_form == workloads::P256KeyForm::kUncompressed ? 65 : 33;
    if (point != point_) {
      point_.reset();
      if (EVP_PKEY_set1_encoded_public_key(key_.get(), point.data(), point_size) <= 0) return P256Verdict::kInvalidKey;
      point_ = point;
    }

    Owned<BIGNUM> r(BN_bin2bn(request.r.data(), sizeof request.r, nullptr));
    Owned<BIGNUM> s(BN_bin2bn(request.s.data(), sizeof request.s, nullptr));
    if (!r || !s || !signature_) throw std::bad_alloc();
    ECDSA_SIG_set0(signature_.get(), r.release(), s.release());
    std::array<std::uint8_t, 72> der{};
    std::uint8_t* end = der.data();
    i2d_ECDSA_SIG(signature_.get(), &end);
    const int result =
        EVP_PKEY_verify(context_.get(), der.data(), end - der.data(), request.digest.data(), request.digest.size());
    return result == 1 ? P256Verdict::kValid : P256Verdict::kInvalidSignature;
  }

 private:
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
  if (!verifier) verifier = std::make_unique<Verifier>();
  const ErrorsDropped errors_dropped;
  const P256Verdict verdict = verifier->verify(request);
  verifier.reset(place.exchange(verifier.release()));
  return verdict;
}

}  // namespace convoy::api
