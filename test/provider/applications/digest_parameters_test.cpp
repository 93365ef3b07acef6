// Parameters that change a signature's digest have the effect that they have in the default provider.
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/rsa.h>

#include "test/provider/applications/signing.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

// The provider keeps the first whole, and hashes the second as it comes.
constexpr std::size_t kMessageSizes[] = {100, 20'000};

enum class When { kAtInit, kAtAnEarlierInit, kAfterTheMessage };

struct Adjustment {
  const char* digest;
  const char* name;
  std::size_t size;
};

// A digest of the size that the adjustment asks for, or else of the usual size.
Data digest_of(const Data& message, const Adjustment& adjustment, bool is_adjusted) {
  const Owned<EVP_MD> digest(EVP_MD_fetch(reference_library(), adjustment.digest, nullptr));
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  std::size_t asked = adjustment.size;
  const OSSL_PARAM given[] = {OSSL_PARAM_size_t(adjustment.name, &asked), OSSL_PARAM_END};
  Data bytes(EVP_MAX_MD_SIZE);
  unsigned size = 0;
  if (EVP_DigestInit_ex2(context.get(), digest.get(), is_adjusted ? given : nullptr) == 1) {
    EVP_DigestUpdate(context.get(), message.data(), message.size());
    EVP_DigestFinal_ex(context.get(), bytes.data(), &size);
  }
  bytes.resize(size);
  return bytes;
}

Data sign_bare_digest(EVP_PKEY* key, const Data& digest) {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(reference_library(), key, nullptr));
  Data signature(EVP_PKEY_get_size(key));
  std::size_t size = signature.size();
  EXPECT_EQ(EVP_PKEY_sign_init(context.get()), 1);
  EXPECT_EQ(EVP_PKEY_sign(context.get(), signature.data(), &size, digest.data(), digest.size()), 1);
  signature.resize(size);
  return signature;
}

// What each call returned.
std::vector<int> verify(OSSL_LIB_CTX* library, EVP_PKEY* original, Adjustment adjustment, When when,
                        const Data& message, const Data& signature) {
  const Owned<EVP_PKEY> key = copy_key(library, original);
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  const OSSL_PARAM given[] = {
      OSSL_PARAM_construct_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, const_cast<char*>(adjustment.digest), 0),
      OSSL_PARAM_size_t(adjustment.name, &adjustment.size), OSSL_PARAM_END};
  std::vector<int> results{EVP_DigestVerifyInit_ex(context.get(), nullptr, adjustment.digest, library, nullptr,
                                                   key.get(), when == When::kAfterTheMessage ? nullptr : given)};
  if (results.back() != 1) return results;
  if (when == When::kAtAnEarlierInit) {
    results.push_back(EVP_DigestVerifyInit_ex(context.get(), nullptr, nullptr, library, nullptr, nullptr, nullptr));
  }
  results.push_back(EVP_DigestVerifyUpdate(context.get(), message.data(), message.size()));
  if (when == When::kAfterTheMessage) results.push_back(EVP_MD_CTX_set_params(context.get(), given));
  results.push_back(EVP_DigestVerifyFinal(context.get(), signature.data(), signature.size()));
  return results;
}

// Each version of OpenSSL takes some of these, and then refuses the digest for its size.
TEST(DigestParameters, GiveTheDefaultProvidersVerdict) {
  const Owned<EVP_PKEY> key = generate_key(reference_library(), kKeyKinds[0]);
  for (const Adjustment& adjustment : {Adjustment{"SHAKE128", "xoflen", 32},
                                       {"SHAKE256", "xoflen", 20},
                                       {"BLAKE2B-512", "size", 32},
                                       {"SHA256", "digest-size", 20}}) {
    for (const std::size_t size : kMessageSizes) {
      const Data message(size, 'm');
      for (const bool is_adjusted : {true, false}) {
        const Data signature = sign_bare_digest(key.get(), digest_of(message, adjustment, is_adjusted));
        for (const When when : {When::kAtInit, When::kAtAnEarlierInit, When::kAfterTheMessage}) {
          EXPECT_EQ(verify(convoy_library(), key.get(), adjustment, when, message, signature),
                    verify(reference_library(), key.get(), adjustment, when, message, signature))
              << adjustment.digest << ", " << size << " bytes, time " << static_cast<int>(when);
          ERR_clear_error();
        }
      }
    }
  }
}

// libssl gives these from version 4.0.
TEST(TlsVersionGivenAtInit, LeavesTheCallOffloaded) {
  char digest[] = "SHA256";
  int version = 0x0304;
  const OSSL_PARAM given[] = {OSSL_PARAM_int("tls-version", &version),
                              OSSL_PARAM_construct_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, digest, 0), OSSL_PARAM_END};
  for (const KeyKind& kind : kKeyKinds) {
    const Owned<EVP_PKEY> key = generate_key(convoy_library(), kind);
    const Data signature = sign_sample(reference_library(), key.get());
    const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
    const Counted counted;
    ASSERT_EQ(EVP_DigestVerifyInit_ex(context.get(), nullptr, digest, convoy_library(), nullptr, key.get(), given), 1);
    EXPECT_TRUE(accepts_sample(context.get(), signature));
    EXPECT_TRUE(counted.offloaded(kind.verification, 1));
  }
}

TEST(PaddingGivenAtInit, IsObeyedAndOffloaded) {
  const Owned<EVP_PKEY> original = generate_key(reference_library(), kKeyKinds[1]);
  const Owned<EVP_PKEY> key = copy_key(convoy_library(), original.get());
  int mode = RSA_PKCS1_PSS_PADDING, salt_size = 0;
  const OSSL_PARAM given[] = {OSSL_PARAM_int(OSSL_SIGNATURE_PARAM_PAD_MODE, &mode),
                              OSSL_PARAM_int(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, &salt_size), OSSL_PARAM_END};
  for (const std::size_t message_size : kMessageSizes) {
    const Data message(message_size, 'm');
    const auto sign = [&](OSSL_LIB_CTX* library, EVP_PKEY* signer) {
      const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
      Data signature(EVP_PKEY_get_size(signer));
      std::size_t size = signature.size();
      EXPECT_EQ(EVP_DigestSignInit_ex(context.get(), nullptr, "SHA256", library, nullptr, signer, given), 1);
      EXPECT_EQ(EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()), 1);
      return signature;
    };
    const Counted counted;
    EXPECT_EQ(sign(convoy_library(), key.get()), sign(reference_library(), original.get()));
    EXPECT_TRUE(counted.offloaded("rsa_private", 1));
  }
}

}  // namespace
}  // namespace convoy::test
