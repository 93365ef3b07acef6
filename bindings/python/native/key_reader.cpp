#include "bindings/python/native/key_reader.h"

#include <openssl/core_names.h>
#include <openssl/decoder.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <new>
#include <stdexcept>

#include "bindings/python/native/key_checks.h"
#include "bindings/python/native/key_text.h"

namespace convoy::python {
namespace {

constexpr std::uint8_t kSequence = V_ASN1_SEQUENCE | V_ASN1_CONSTRUCTED;
constexpr int kCoordinateBytes = 32;

[[noreturn]] void refuse(const std::string& cause) { throw std::invalid_argument(cause); }

std::string is_not(Algorithm wanted) {
  return wanted == Algorithm::kRsa ? " is not an RSA key" : " is not a P-256 key";
}

// Notes whether OpenSSL asked for it, which shows that the key is encrypted.
struct Password {
  Bytes text;
  bool was_needed = false;

  static int give(char* buffer, int room, int /*is_writing*/, void* password) {
    Password& self = *static_cast<Password*>(password);
    self.was_needed = true;
    if (self.text.empty() || self.text.size() > static_cast<std::size_t>(room)) return -1;
    std::ranges::copy(self.text, buffer);
    return static_cast<int>(self.text.size());
  }

  void blame_if_needed() const {
    if (was_needed) refuse(text.empty() ? "the key is encrypted, and needs its password" : "the password is wrong");
  }
};

void decrypt(PemBlock& block, Password& password) {
  std::string headers = "Proc-Type: 4,ENCRYPTED\nDEK-Info: " + std::string(block.cipher) + "\n";
  EVP_CIPHER_INFO cipher;
  auto size = static_cast<long>(block.der.size());
  if (!PEM_get_EVP_CIPHER_INFO(headers.data(), &cipher) ||
      !PEM_do_header(&cipher, block.der.data(), &size, Password::give, &password)) {
    password.blame_if_needed();
    refuse("the key is encrypted with a cipher that OpenSSL does not know");
  }
  block.der.resize(size);
}

SecretBytes der_in(Bytes data, Password& password) {
  // No text starts like a long sequence. A certificate may quote PEM, which is not its key.
  const bool is_binary = data.size() > 1 && data[0] == kSequence && data[1] >= 0x80;
  const std::string_view text(reinterpret_cast<const char*>(data.data()), is_binary ? 0 : data.size());
  if (text.starts_with("ssh-") || text.starts_with("ecdsa-sha2-")) {
    refuse("the key is in OpenSSH's format. Convert it with `ssh-keygen -e -m PKCS8`");
  }
  if (std::optional<PemBlock> block = find_pem_block(text)) {
    if (!block->cipher.empty()) decrypt(*block, password);
    return std::move(block->der);
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return from_base64(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0))
      .value_or(SecretBytes(data.begin(), data.end()));
}

bool is_sec1_point(Bytes data) {
  return data.size() == 1 + 2 * kCoordinateBytes ? data[0] == 4
                                                 : data.size() == 1 + kCoordinateBytes && (data[0] | 1) == 3;
}

// OpenSSL 3.0 decodes a key in the time of a hundred verifications, so the usual form (RFC 5480) is recognised here.
Bytes point_in_public_key_info(Bytes der) {
  constexpr std::array<std::uint8_t, 26> kStart = {0x30, 0x59, 0x30, 0x13, 0x06, 0x07, 0x2a, 0x86, 0x48,
                                                   0xce, 0x3d, 0x02, 0x01, 0x06, 0x08, 0x2a, 0x86, 0x48,
                                                   0xce, 0x3d, 0x03, 0x01, 0x07, 0x03, 0x42, 0x00};
  const bool is_usual =
      der.size() == kStart.size() + 1 + 2 * kCoordinateBytes && std::ranges::equal(der.first(kStart.size()), kStart);
  return is_usual ? der.subspan(kStart.size()) : Bytes();
}

// Null unless `der` is exactly one certificate.
Owned<EVP_PKEY> key_of_certificate(Bytes der) {
  const unsigned char* rest = der.data();
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      d2i_X509_AUX(nullptr, &rest, static_cast<long>(der.size())), X509_free);
  if (!certificate || rest != der.data() + der.size()) return nullptr;
  Owned<EVP_PKEY> key(X509_get_pubkey(certificate.get()));
  if (!key) refuse("the certificate's key is damaged, or of a type that OpenSSL does not know");
  return key;
}

// Null unless `der` is exactly one key of this type, or of any if that is null.
Owned<EVP_PKEY> decode(const char* type, Bytes der, Password& password) {
  EVP_PKEY* decoded = nullptr;
  const std::unique_ptr<OSSL_DECODER_CTX, decltype(&OSSL_DECODER_CTX_free)> decoder(
      OSSL_DECODER_CTX_new_for_pkey(&decoded, "DER", nullptr, type, 0, nullptr, nullptr), OSSL_DECODER_CTX_free);
  if (!decoder || !OSSL_DECODER_CTX_set_pem_password_cb(decoder.get(), Password::give, &password)) {
    throw std::bad_alloc();
  }
  const unsigned char* rest = der.data();
  std::size_t left = der.size();
  const bool is_whole = OSSL_DECODER_from_data(decoder.get(), &rest, &left) && left == 0;
  Owned<EVP_PKEY> key(decoded);
  return is_whole ? std::move(key) : nullptr;
}

// `subject` is what a refusal calls the key.
Key checked(Algorithm wanted, Owned<EVP_PKEY> key, const std::string& subject) {
  const bool is_rsa = EVP_PKEY_is_a(key.get(), "RSA") || EVP_PKEY_is_a(key.get(), "RSA-PSS");
  if (wanted == Algorithm::kRsa && is_rsa) return rsa_key(std::move(key));

  std::array<char, 64> curve{};
  const bool has_curve = EVP_PKEY_get_group_name(key.get(), curve.data(), curve.size(), nullptr);
  const char* type = EVP_PKEY_get0_type_name(key.get());
  const std::string found = has_curve ? curve.data() : type ? type : "another type";
  if (wanted != Algorithm::kP256 || found != SN_X9_62_prime256v1) refuse(subject + is_not(wanted) + ", but " + found);

  std::array<std::uint8_t, 1 + 2 * kCoordinateBytes> point{};
  std::size_t size = 0;
  if (!EVP_PKEY_get_octet_string_param(key.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size(), &size)) size = 0;
  return p256_key(Bytes(point).first(size), number_of(key.get(), OSSL_PKEY_PARAM_PRIV_KEY).get());
}

std::string_view text_of(const Jwk& jwk, std::string_view name) {
  const auto member = jwk.find(name);
  return member == jwk.end() ? std::string_view() : member->second;
}

// The value is somebody else's text, so the message repeats it only if it is a short name.
[[noreturn]] void refuse_member(Algorithm wanted, const Jwk& jwk, const std::string& name) {
  constexpr std::size_t kLongestName = 16;
  const std::string value(text_of(jwk, name));
  const auto is_of_a_name = [](unsigned char letter) { return std::isalnum(letter) || letter == '-'; };
  const bool is_name = value.size() <= kLongestName && std::ranges::all_of(value, is_of_a_name);
  refuse("the key" + is_not(wanted) + ": its '" + name + "' is " +
         (value.empty() ? "missing"
          : is_name     ? "'" + value + "'"
                        : "unknown"));
}

// Issuers both drop leading zeros and add one for a sign, which a number ignores.
Owned<BIGNUM> number_in(const Jwk& jwk, const std::string& name) {
  if (!jwk.contains(name)) refuse("the JWK's '" + name + "' is missing");
  const std::optional<SecretBytes> bytes = from_base64(text_of(jwk, name));
  if (!bytes) refuse("the JWK's '" + name + "' is not base64url");
  return number_from(*bytes);
}

Key read_p256_jwk(const Jwk& jwk) {
  if (text_of(jwk, "kty") != "EC") refuse_member(Algorithm::kP256, jwk, "kty");
  if (text_of(jwk, "crv") != "P-256") refuse_member(Algorithm::kP256, jwk, "crv");
  std::array<std::uint8_t, 1 + 2 * kCoordinateBytes> point = {POINT_CONVERSION_UNCOMPRESSED};
  if (BN_bn2binpad(number_in(jwk, "x").get(), &point[1], kCoordinateBytes) < 0 ||
      BN_bn2binpad(number_in(jwk, "y").get(), &point[1 + kCoordinateBytes], kCoordinateBytes) < 0) {
    refuse("the JWK's 'x' and 'y' must have 32 bytes each");
  }
  return p256_key(point, jwk.contains("d") ? number_in(jwk, "d").get() : nullptr);
}

Key read_rsa_jwk(const Jwk& jwk) {
  if (text_of(jwk, "kty") != "RSA") refuse_member(Algorithm::kRsa, jwk, "kty");
  struct Member {
    const char* name;
    const char* parameter;
  };
  // A key has the first two, the first three, or all.
  constexpr std::array<Member, 8> kMembers = {{{"n", OSSL_PKEY_PARAM_RSA_N},
                                               {"e", OSSL_PKEY_PARAM_RSA_E},
                                               {"d", OSSL_PKEY_PARAM_RSA_D},
                                               {"p", OSSL_PKEY_PARAM_RSA_FACTOR1},
                                               {"q", OSSL_PKEY_PARAM_RSA_FACTOR2},
                                               {"dp", OSSL_PKEY_PARAM_RSA_EXPONENT1},
                                               {"dq", OSSL_PKEY_PARAM_RSA_EXPONENT2},
                                               {"qi", OSSL_PKEY_PARAM_RSA_COEFFICIENT1}}};
  const bool has_factors =
      std::ranges::any_of(std::span(kMembers).subspan(3), [&](const Member& each) { return jwk.contains(each.name); });
  const std::size_t count = has_factors ? kMembers.size() : jwk.contains("d") ? 3 : 2;

  const Owned<OSSL_PARAM_BLD> builder(OSSL_PARAM_BLD_new());
  std::vector<Owned<BIGNUM>> numbers;
  for (const auto& [name, parameter] : std::span(kMembers).first(count)) {
    const BIGNUM* number = numbers.emplace_back(number_in(jwk, name)).get();
    if (BN_is_zero(number)) refuse(std::string("the JWK's '") + name + "' is 0");
    if (!builder || !OSSL_PARAM_BLD_push_BN(builder.get(), parameter, number)) throw std::bad_alloc();
  }
  const Owned<OSSL_PARAM> parameters(OSSL_PARAM_BLD_to_param(builder.get()));  // Freeing them wipes secure numbers.
  const Owned<EVP_PKEY_CTX> maker(EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr));
  EVP_PKEY* key = nullptr;
  if (!parameters || !maker || EVP_PKEY_fromdata_init(maker.get()) <= 0 ||
      EVP_PKEY_fromdata(maker.get(), &key, EVP_PKEY_KEYPAIR, parameters.get()) <= 0) {
    refuse("OpenSSL cannot make an RSA key of the JWK's numbers");
  }
  return rsa_key(Owned<EVP_PKEY>(key));
}

}  // namespace

Key read_encoded_key(Algorithm wanted, Bytes data, Bytes password_text) {
  const bool wants_rsa = wanted == Algorithm::kRsa;
  if (!wants_rsa && is_sec1_point(data)) return p256_key(data, nullptr);
  Password password{password_text};
  const SecretBytes der = der_in(data, password);
  if (const Bytes point = point_in_public_key_info(der); !wants_rsa && !point.empty()) return p256_key(point, nullptr);

  if (!der.empty() && der[0] == kSequence) {
    if (auto key = key_of_certificate(der)) return checked(wanted, std::move(key), "the certificate's key");
    // Left to itself, OpenSSL takes a PKCS#1 public key for Diffie-Hellman parameters.
    for (const char* type :
         {wants_rsa ? "RSA" : "EC", wants_rsa ? "RSA-PSS" : "RSA", static_cast<const char*>(nullptr)}) {
      if (auto key = decode(type, der, password)) return checked(wanted, std::move(key), "the key");
    }
  }
  password.blame_if_needed();
  refuse("the key" + is_not(wanted) + " or a certificate as PEM, DER" + (wants_rsa ? "" : ", a SEC 1 point") +
         " or a JWK");
}

Key read_jwk(Algorithm wanted, const Jwk& jwk) {
  return wanted == Algorithm::kRsa ? read_rsa_jwk(jwk) : read_p256_jwk(jwk);
}

}  // namespace convoy::python
