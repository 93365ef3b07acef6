#include "test/provider/applications/signing.h"

#include <openssl/decoder.h>
#include <openssl/encoder.h>
#include <openssl/err.h>

#include <stdexcept>
#include <string_view>

#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

constexpr std::uint8_t kSample[] = "A message to be signed";

}  // namespace

Owned<EVP_PKEY> generate_key(OSSL_LIB_CTX* library, const KeyKind& kind, const char* properties) {
  Owned<EVP_PKEY> key(kind.name == std::string_view("EC")
                          ? EVP_PKEY_Q_keygen(library, properties, "EC", "P-256")
                          : EVP_PKEY_Q_keygen(library, properties, "RSA", std::size_t{1024}));
  if (!key) throw std::runtime_error("cannot generate a key: " + take_errors());
  return key;
}

Data encoding_of(const EVP_PKEY* key, int selection, const char* format, const char* structure) {
  OSSL_ENCODER_CTX* const encoder = OSSL_ENCODER_CTX_new_for_pkey(key, selection, format, structure, nullptr);
  unsigned char* start = nullptr;
  std::size_t size = 0;
  const int result = OSSL_ENCODER_to_data(encoder, &start, &size);
  OSSL_ENCODER_CTX_free(encoder);
  if (result != 1) throw std::runtime_error("cannot write a key: " + take_errors());
  Data encoding(start, start + size);
  OPENSSL_free(start);
  return encoding;
}

Owned<EVP_PKEY> key_from(OSSL_LIB_CTX* library, Bytes encoding, const char* format) {
  EVP_PKEY* key = nullptr;
  OSSL_DECODER_CTX* const decoder = OSSL_DECODER_CTX_new_for_pkey(&key, format, nullptr, nullptr, 0, library, nullptr);
  const unsigned char* start = encoding.data();
  std::size_t size = encoding.size();
  OSSL_DECODER_from_data(decoder, &start, &size);
  OSSL_DECODER_CTX_free(decoder);
  if (!key) throw std::runtime_error("cannot read a key: " + take_errors());
  return Owned<EVP_PKEY>(key);
}

Owned<EVP_PKEY> decoded_key(OSSL_LIB_CTX* library, const EVP_PKEY* key, int selection) {
  return key_from(library, encoding_of(key, selection, "DER",
                                       selection == EVP_PKEY_KEYPAIR ? "PrivateKeyInfo" : "SubjectPublicKeyInfo"));
}

Data sign_sample(OSSL_LIB_CTX* library, EVP_PKEY* key, const char* digest) {
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  Data signature(EVP_PKEY_get_size(key));
  std::size_t size = signature.size();
  if (EVP_DigestSignInit_ex(context.get(), nullptr, digest, library, nullptr, key, nullptr) != 1 ||
      EVP_DigestSign(context.get(), signature.data(), &size, kSample, sizeof kSample) != 1) {
    throw std::runtime_error("cannot sign: " + take_errors());
  }
  signature.resize(size);
  return signature;
}

bool verifies_sample(OSSL_LIB_CTX* library, EVP_PKEY* key, Bytes signature, const char* digest) {
  const Owned<EVP_MD_CTX> context = start_verifying(library, key, digest);
  return context && accepts_sample(context.get(), signature);
}

Owned<EVP_MD_CTX> start_verifying(OSSL_LIB_CTX* library, EVP_PKEY* key, const char* digest) {
  Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  if (EVP_DigestVerifyInit_ex(context.get(), nullptr, digest, library, nullptr, key, nullptr) != 1) context.reset();
  return context;
}

bool accepts_sample(EVP_MD_CTX* context, Bytes signature) {
  return EVP_DigestVerify(context, signature.data(), signature.size(), kSample, sizeof kSample) == 1;
}

void expect_offloaded_verifying(OSSL_LIB_CTX* library, const KeyKind& kind, EVP_PKEY* key, EVP_PKEY* original) {
  Data signature = sign_sample(reference_library(), original);
  const Counted counted;
  EXPECT_TRUE(verifies_sample(library, key, signature)) << take_errors();
  signature.back() ^= 1;
  EXPECT_FALSE(verifies_sample(library, key, signature));
  ERR_clear_error();
  EXPECT_TRUE(counted.offloaded(kind.verification, 2));
}

void expect_offloaded_signing(OSSL_LIB_CTX* library, const KeyKind& kind, EVP_PKEY* key, EVP_PKEY* original) {
  const Counted counted;
  EXPECT_TRUE(verifies_sample(reference_library(), original, sign_sample(library, key))) << take_errors();
  EXPECT_TRUE(counted.offloaded(kind.signing, 1));
}

}  // namespace convoy::test
