#include "test/provider/applications/signing.h"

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
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  return EVP_DigestVerifyInit_ex(context.get(), nullptr, digest, library, nullptr, key, nullptr) == 1 &&
         EVP_DigestVerify(context.get(), signature.data(), signature.size(), kSample, sizeof kSample) == 1;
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
  if (kind.signing) {
    EXPECT_TRUE(counted.offloaded(kind.signing, 1));
  }
}

}  // namespace convoy::test
