#include "bindings/python/native/key_checks.h"

#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include <new>
#include <stdexcept>
#include <string>
#include <vector>

namespace convoy::python {
namespace {

constexpr int kP256Bits = 256;
constexpr std::size_t kP256Bytes = 32;
constexpr int kFewestRsaBits = 512;
constexpr int kMostBitsForAnyExponent = 3072, kMostExponentBits = 64;  // OpenSSL refuses to use a key beyond both.

void require(bool condition, const std::string& cause) {
  if (!condition) throw std::invalid_argument(cause);
}

// For steps that only running out of memory can fail.
void must(bool has_succeeded) {
  if (!has_succeeded) throw std::bad_alloc();
}

Owned<BIGNUM> new_number() {
  Owned<BIGNUM> number(BN_secure_new());
  must(number != nullptr);
  BN_set_flags(number.get(), BN_FLG_CONSTTIME);
  return number;
}

const EC_GROUP* p256() {
  static const EC_GROUP* const curve = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
  must(curve != nullptr);
  return curve;
}

Owned<EC_POINT> new_point() {
  Owned<EC_POINT> point(EC_POINT_new(p256()));
  must(point != nullptr);
  return point;
}

// Checks a private RSA key against its modulus, with the cheapest checks first. The primes are not tested, which would
// take as long as hundreds of signatures.
class PrivateRsaCheck {
 public:
  PrivateRsaCheck(const EVP_PKEY* key, const BIGNUM* n, const BIGNUM* e) : key_(key), n_(n), e_(e) {
    must(context_ != nullptr);
  }

  // False for a public key.
  bool run() const {
    const Owned<BIGNUM> d = part(OSSL_PKEY_PARAM_RSA_D);
    if (!d) return false;
    std::vector<Owned<BIGNUM>> primes;
    while (auto prime = part(OSSL_PKEY_PARAM_RSA_FACTOR + std::to_string(primes.size() + 1))) {
      primes.push_back(std::move(prime));
    }
    primes.empty() ? check_round_trip(d.get()) : check_factors(d.get(), primes);
    return true;
  }

 private:
  static constexpr const char* kWrongExponent = "the RSA key's private exponent does not belong to its modulus";

  Owned<BIGNUM> part(const std::string& name) const {
    Owned<BIGNUM> number = number_of(key_, name.c_str());
    require(!number || BN_cmp(number.get(), n_) < 0, "a private part of the RSA key is larger than its modulus");
    return number;
  }

  bool are_inverses(const BIGNUM* a, const BIGNUM* b, const BIGNUM* modulus) const {
    if (!a || !b) return false;
    const Owned<BIGNUM> product = new_number();
    must(BN_mod_mul(product.get(), a, b, modulus, context_.get()));
    return BN_is_one(product.get());
  }

  // Without the primes, only using the key can tell.
  void check_round_trip(const BIGNUM* d) const {
    const Owned<BIGNUM> two = new_number(), sealed = new_number(), opened = new_number();
    must(BN_set_word(two.get(), 2) && BN_mod_exp(sealed.get(), two.get(), e_, n_, context_.get()) &&
         BN_mod_exp(opened.get(), sealed.get(), d, n_, context_.get()));
    require(BN_is_word(opened.get(), 2), kWrongExponent);
  }

  // RFC 8017, section 3.2.
  void check_factors(const BIGNUM* d, const std::vector<Owned<BIGNUM>>& primes) const {
    std::vector<Owned<BIGNUM>> products;  // Of the first prime, the first two, and so on.
    for (const Owned<BIGNUM>& prime : primes) {
      const BIGNUM* earlier = products.empty() ? BN_value_one() : products.back().get();
      must(BN_mul(products.emplace_back(new_number()).get(), earlier, prime.get(), context_.get()));
    }
    require(BN_cmp(products.back().get(), n_) == 0, "the RSA key's primes are not the factors of its modulus");

    for (std::size_t i = 0; i < primes.size(); ++i) {
      const Owned<BIGNUM> order = new_number();
      must(BN_sub(order.get(), primes[i].get(), BN_value_one()));
      require(!BN_is_zero(order.get()) && are_inverses(e_, d, order.get()), kWrongExponent);
      require(are_inverses(e_, part(OSSL_PKEY_PARAM_RSA_EXPONENT + std::to_string(i + 1)).get(), order.get()),
              "a CRT exponent of the RSA key does not belong to its prime");
      if (i == 0) continue;
      const Owned<BIGNUM> coefficient = part(OSSL_PKEY_PARAM_RSA_COEFFICIENT + std::to_string(i));
      require(i == 1 ? are_inverses(coefficient.get(), primes[1].get(), primes[0].get())
                     : are_inverses(coefficient.get(), products[i - 1].get(), primes[i].get()),
              "a CRT coefficient of the RSA key does not belong to its primes");
    }
  }

  const EVP_PKEY* key_;
  const BIGNUM* n_;
  const BIGNUM* e_;
  Owned<BN_CTX> context_{BN_CTX_secure_new()};
};

}  // namespace

Owned<BIGNUM> number_from(Bytes big_endian) {
  Owned<BIGNUM> number = new_number();
  must(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), number.get()) != nullptr);
  return number;
}

Owned<BIGNUM> number_of(const EVP_PKEY* key, const char* name) {
  Owned<BIGNUM> number = new_number();
  BIGNUM* filled = number.get();
  return EVP_PKEY_get_bn_param(key, name, &filled) ? std::move(number) : nullptr;
}

Key p256_key(Bytes point, const BIGNUM* scalar) {
  Key key{.bits = kP256Bits, .is_private = scalar != nullptr, .point = SecretBytes(1 + 2 * kP256Bytes)};
  const Owned<EC_POINT> given = new_point();
  require(EC_POINT_oct2point(p256(), given.get(), point.data(), point.size(), nullptr) &&
              EC_POINT_point2oct(p256(), given.get(), POINT_CONVERSION_UNCOMPRESSED, key.point.data(), key.point.size(),
                                 nullptr) == key.point.size(),
          "the key is not a point on P-256");
  if (!scalar) return key;

  require(!BN_is_zero(scalar) && BN_cmp(scalar, EC_GROUP_get0_order(p256())) < 0,
          "the P-256 key's private scalar is 0, or is not below the order of the curve");
  const Owned<EC_POINT> derived = new_point();
  must(EC_POINT_mul(p256(), derived.get(), scalar, nullptr, nullptr, nullptr));
  require(EC_POINT_cmp(p256(), derived.get(), given.get(), nullptr) == 0,
          "the P-256 key's private scalar does not belong to its public point");
  key.scalar.resize(kP256Bytes);
  BN_bn2binpad(scalar, key.scalar.data(), kP256Bytes);
  return key;
}

Key rsa_key(Owned<EVP_PKEY> key) {
  const Owned<BIGNUM> n = number_of(key.get(), OSSL_PKEY_PARAM_RSA_N), e = number_of(key.get(), OSSL_PKEY_PARAM_RSA_E);
  must(n && e);
  const int bits = BN_num_bits(n.get());
  require(bits >= kFewestRsaBits && bits <= OPENSSL_RSA_MAX_MODULUS_BITS,
          "an RSA key must have 512 to 16,384 bits, not " + std::to_string(bits));
  // OpenSSL would verify under an exponent of 1, with which anyone can sign.
  require(BN_is_odd(n.get()) && BN_is_odd(e.get()) && !BN_is_one(e.get()) && BN_cmp(e.get(), n.get()) < 0,
          "the RSA key has an impossible modulus or exponent");
  require(bits <= kMostBitsForAnyExponent || BN_num_bits(e.get()) <= kMostExponentBits,
          "an RSA key of more than 3,072 bits must have a public exponent of at most 64 bits");
  const bool is_private = PrivateRsaCheck(key.get(), n.get(), e.get()).run();
  return {.bits = bits, .is_private = is_private, .rsa = std::move(key)};
}

}  // namespace convoy::python
