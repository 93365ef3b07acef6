#include "test/core/p256/cases.h"

#include <openssl/core_names.h>
#include <openssl/err.h>

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "test/core/p256/signing.h"

namespace convoy::test {

using p256::P256KeyForm;
using p256::P256Number;
using p256::P256Request;
using p256::P256Verdict;

P256Cases p256_constructed_cases() {
  P256Cases cases = p256_edge_cases();
  for (const int lanes : {1, 4, 8, 16}) {
    const P256Cases collisions = p256_collision_cases({.key_window = 4, .generator_window = 8, .lanes = lanes});
    cases.insert(cases.end(), collisions.begin(), collisions.end());
  }
  return cases;
}

P256Cases p256_random_cases(Random& random, std::size_t count) {
  P256Cases cases;
  for (std::size_t i = 0; i < count; ++i) {
    const Number secret = random_scalar(random);
    const Number nonce = random_scalar(random);
    const Number digest(random_data(random, 32));
    const Number r = generator_times(nonce).x % curve_order();
    const Number s = (digest + r * secret) * nonce.inverse(curve_order()) % curve_order();
    P256Case next = {"random " + std::to_string(i), request_of(digest, r, s, generator_times(secret)),
                     P256Verdict::kValid};
    if (i % 2 == 1) next = compressed(next);
    cases.push_back(i % 3 == 2 ? spoilt(random, next) : next);
  }
  return cases;
}

std::optional<P256Cases> p256_v2x_cases() {
  const auto path = vector_file("v2x/signed_messages.json");
  if (!path) return std::nullopt;
  const auto number = [](const nlohmann::json& hex) { return Number(from_hex(hex.get<std::string>())).bytes(); };
  P256Cases cases;
  for (const auto& signer : nlohmann::json::parse(std::ifstream(*path))) {
    const Data key = from_hex(signer.at("publicKey").get<std::string>());
    for (const auto& message : signer.at("messages")) {
      const P256Request request = {.digest = number(message.at("digest")),
                                   .r = number(message.at("r")),
                                   .s = number(message.at("s")),
                                   .key_x = Number(Bytes(key).subspan(1)).bytes(),
                                   .key_form = P256KeyForm{key[0]}};
      cases.push_back({"V2X message " + std::to_string(cases.size()), request, P256Verdict::kValid});
    }
  }
  return cases;
}

P256Case spoilt(Random& random, P256Case valid) {
  const std::array parts = {&valid.request.digest, &valid.request.r, &valid.request.s};
  P256Number& part = *parts.at(random() % parts.size());
  const std::size_t bit = random() % 256;
  part.at(bit / 8) ^= static_cast<std::uint8_t>(1 << bit % 8);
  return {valid.name + ", spoilt", valid.request, P256Verdict::kInvalidSignature};
}

P256Case p256_case_with_key_of(Random& random, const P256Request& request) {
  const bool whole = request.key_form == P256KeyForm::kUncompressed;
  const bool odd = whole ? request.key_y.back() & 1 : request.key_form == P256KeyForm::kCompressedOdd;
  const Number u1 = random_scalar(random);
  const P256Case made = case_for("another signature under a key", u1, random_scalar(random),
                                 curve_point_at(Number(request.key_x), odd).value());
  return whole ? made : compressed(made);
}

Data encoded_key(const P256Request& request) {
  Data key = {static_cast<std::uint8_t>(request.key_form)};
  key.insert(key.end(), request.key_x.begin(), request.key_x.end());
  if (request.key_form == P256KeyForm::kUncompressed) key.insert(key.end(), request.key_y.begin(), request.key_y.end());
  return key;
}

Data der_signature(const P256Request& request) {
  const Owned<ECDSA_SIG> signature(ECDSA_SIG_new());
  ECDSA_SIG_set0(signature.get(), BN_dup(Number(request.r).get()), BN_dup(Number(request.s).get()));
  Data der(i2d_ECDSA_SIG(signature.get(), nullptr));
  std::uint8_t* end = der.data();
  i2d_ECDSA_SIG(signature.get(), &end);
  return der;
}

Owned<EVP_PKEY> public_key(const P256Request& request, OSSL_LIB_CTX* library, const char* properties) {
  Data point = encoded_key(request);
  std::string curve = "P-256";
  std::array parameters = {OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve.data(), 0),
                           OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size()),
                           OSSL_PARAM_construct_end()};
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(library, "EC", properties));
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_fromdata_init(context.get()) != 1) throw std::logic_error("no provider imports EC keys");
  if (EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.data()) != 1) ERR_clear_error();
  return Owned<EVP_PKEY>(key);
}

P256Verdict default_provider_verdict(const P256Request& request) {
  const Owned<EVP_PKEY> key = public_key(request);
  if (!key) return P256Verdict::kInvalidKey;
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), "provider=default"));
  if (EVP_PKEY_verify_init(context.get()) != 1) throw std::logic_error("the default provider does not verify");
  const Data der = der_signature(request);
  const int answer =
      EVP_PKEY_verify(context.get(), der.data(), der.size(), request.digest.data(), request.digest.size());
  ERR_clear_error();
  return answer == 1 ? P256Verdict::kValid : P256Verdict::kInvalidSignature;
}

}  // namespace convoy::test
