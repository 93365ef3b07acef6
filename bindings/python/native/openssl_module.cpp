// The module convoy._openssl, which decodes keys. It is apart from convoy._library so that it can load OpenSSL's
// configuration before libconvoy is looked for. A Convoy that the configuration names then serves the package too, and
// the process has one engine, under the host's settings.
#include <nanobind/nanobind.h>
#include <openssl/core_names.h>
#include <openssl/decoder.h>
#include <openssl/rsa.h>

#include <array>
#include <new>
#include <string_view>
#include <vector>

#include "core/base/errors.h"
#include "core/base/owned.h"

namespace nb = nanobind;

namespace convoy::python {
namespace {

constexpr int kFewestRsaBits = 512;

const unsigned char* data_of(const nb::bytes& bytes) { return static_cast<const unsigned char*>(bytes.data()); }

// Null unless `encoded` is exactly one key of this type. An empty password is none, and nothing prompts for one.
Owned<EVP_PKEY> decode(const char* type, const nb::bytes& encoded, bool is_pem, const nb::bytes& password) {
  EVP_PKEY* decoded = nullptr;
  const std::unique_ptr<OSSL_DECODER_CTX, decltype(&OSSL_DECODER_CTX_free)> decoder(
      OSSL_DECODER_CTX_new_for_pkey(&decoded, is_pem ? "PEM" : "DER", nullptr, type, 0, nullptr, nullptr),
      OSSL_DECODER_CTX_free);
  if (!decoder ||
      (password.size() > 0 && !OSSL_DECODER_CTX_set_passphrase(decoder.get(), data_of(password), password.size()))) {
    throw std::bad_alloc();
  }
  const unsigned char* rest = data_of(encoded);
  std::size_t left = encoded.size();
  const bool is_whole = OSSL_DECODER_from_data(decoder.get(), &rest, &left) && left == 0;
  Owned<EVP_PKEY> key(decoded);
  return is_whole ? std::move(key) : nullptr;
}

// The uncompressed form of a SEC 1 point.
nb::bytes p256_from_point(const nb::bytes& encoded) {
  const ErrorsDropped errors_dropped;
  static const EC_GROUP* const curve = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
  const Owned<EC_POINT> point(curve ? EC_POINT_new(curve) : nullptr);
  if (!point) throw std::bad_alloc();
  std::array<unsigned char, 65> out{};
  if (!EC_POINT_oct2point(curve, point.get(), data_of(encoded), encoded.size(), nullptr) ||
      EC_POINT_point2oct(curve, point.get(), POINT_CONVERSION_UNCOMPRESSED, out.data(), out.size(), nullptr) !=
          out.size()) {
    throw nb::value_error("the key is not a point on P-256");
  }
  return nb::bytes(out.data(), out.size());
}

nb::bytes p256_from_encoded(const nb::bytes& encoded, bool is_pem) {
  const ErrorsDropped errors_dropped;
  const Owned<EVP_PKEY> key = decode("EC", encoded, is_pem, nb::bytes(""));
  std::array<char, 32> curve{};
  std::array<unsigned char, 65> point{};
  std::size_t size = 0;
  if (!key || !EVP_PKEY_get_group_name(key.get(), curve.data(), curve.size(), nullptr) ||
      std::string_view(curve.data()) != SN_X9_62_prime256v1 ||
      !EVP_PKEY_get_octet_string_param(key.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size(), &size)) {
    throw nb::value_error("the key is not a P-256 key as PEM, DER, a SEC 1 point or a JWK");
  }
  return p256_from_point(nb::bytes(point.data(), size));
}

Owned<BIGNUM> number_of(const EVP_PKEY* key, const char* name) {
  BIGNUM* number = nullptr;
  EVP_PKEY_get_bn_param(key, name, &number);
  return Owned<BIGNUM>(number);
}

// A capsule that owns the key, its size in bits, and whether it is private.
nb::tuple wrap_rsa(Owned<EVP_PKEY> key) {
  const Owned<BIGNUM> n = number_of(key.get(), OSSL_PKEY_PARAM_RSA_N), e = number_of(key.get(), OSSL_PKEY_PARAM_RSA_E);
  if (!n || !e) throw std::bad_alloc();
  const int bits = BN_num_bits(n.get());
  if (bits < kFewestRsaBits || bits > OPENSSL_RSA_MAX_MODULUS_BITS) {
    throw nb::value_error("an RSA key must have 512 to 16,384 bits");
  }
  // OpenSSL would verify under an exponent of 1, with which anyone can sign.
  if (!BN_is_odd(n.get()) || !BN_is_odd(e.get()) || BN_is_one(e.get()) || BN_cmp(e.get(), n.get()) >= 0) {
    throw nb::value_error("the RSA key has an impossible modulus or exponent");
  }
  const bool is_private = number_of(key.get(), OSSL_PKEY_PARAM_RSA_D) != nullptr;
  const auto free = [](void* held) noexcept { EVP_PKEY_free(static_cast<EVP_PKEY*>(held)); };
  return nb::make_tuple(nb::capsule(key.release(), "EVP_PKEY", free), bits, is_private);
}

nb::tuple rsa_from_encoded(const nb::bytes& encoded, bool is_pem, const nb::bytes& password) {
  const ErrorsDropped errors_dropped;
  for (const char* type : {"RSA", "RSA-PSS"}) {
    if (Owned<EVP_PKEY> key = decode(type, encoded, is_pem, password)) return wrap_rsa(std::move(key));
  }
  throw nb::value_error("the key is not an RSA key as PEM, DER or a JWK, or its password is wrong or missing");
}

// Takes big-endian numbers, under OpenSSL's names for them.
nb::tuple rsa_from_numbers(const nb::dict& numbers) {
  const ErrorsDropped errors_dropped;
  const Owned<OSSL_PARAM_BLD> builder(OSSL_PARAM_BLD_new());
  std::vector<Owned<BIGNUM>> held;
  for (const auto [name, value] : numbers) {
    const auto bytes = nb::cast<nb::bytes>(value);
    // The copy of a secure number is wiped with the parameters.
    BIGNUM* number = held.emplace_back(BN_secure_new()).get();
    if (!builder || !number || !BN_bin2bn(data_of(bytes), static_cast<int>(bytes.size()), number) ||
        !OSSL_PARAM_BLD_push_BN(builder.get(), nb::cast<const char*>(name), number)) {
      throw std::bad_alloc();
    }
  }
  const Owned<OSSL_PARAM> parameters(OSSL_PARAM_BLD_to_param(builder.get()));
  const Owned<EVP_PKEY_CTX> maker(EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr));
  EVP_PKEY* key = nullptr;
  if (!parameters || !maker || EVP_PKEY_fromdata_init(maker.get()) <= 0 ||
      EVP_PKEY_fromdata(maker.get(), &key, EVP_PKEY_KEYPAIR, parameters.get()) <= 0) {
    throw nb::value_error("OpenSSL cannot make an RSA key of the JWK's numbers");
  }
  return wrap_rsa(Owned<EVP_PKEY>(key));
}

}  // namespace
}  // namespace convoy::python

NB_MODULE(_openssl, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace convoy::python;
  OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, nullptr);
  ERR_clear_error();
  nb::set_leak_warnings(false);  // A daemon thread may hold a function at exit.

  module.def("p256_from_point", p256_from_point);
  module.def("p256_from_encoded", p256_from_encoded);
  module.def("rsa_from_encoded", rsa_from_encoded);
  module.def("rsa_from_numbers", rsa_from_numbers);
}
