// However an application comes by a key, its calls reach the batch path.
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include "test/provider/applications/signing.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using Pkcs12 = std::unique_ptr<PKCS12, decltype(&PKCS12_free)>;

// Each test writes a key that the default provider made to `file_`, and reads it back where Convoy is preferred.
class KeySource : public testing::TestWithParam<KeyKind> {
 protected:
  // Both take ownership.
  void expect_offloaded_public_key(EVP_PKEY* key) {
    ASSERT_TRUE(key) << take_errors();
    expect_offloaded_verifying(convoy_library(), GetParam(), Owned<EVP_PKEY>(key).get(), original());
  }
  void expect_offloaded_key_pair(EVP_PKEY* key) {
    ASSERT_TRUE(key) << take_errors();
    expect_offloaded_signing(convoy_library(), GetParam(), key, original());
    expect_offloaded_public_key(key);
  }

  Certificate self_signed() {
    Certificate certificate(X509_new_ex(reference_library(), nullptr), X509_free);
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 60);
    EXPECT_TRUE(X509_set_pubkey(certificate.get(), original()));
    EXPECT_GT(X509_sign(certificate.get(), original(), EVP_sha256()), 0);
    return certificate;
  }

  // Most of the functions that read keys take no library context.
  void SetUp() override { earlier_default_ = OSSL_LIB_CTX_set0_default(convoy_library()); }
  void TearDown() override { OSSL_LIB_CTX_set0_default(earlier_default_); }

  EVP_PKEY* original() const { return original_.get(); }
  BIO* file() const { return file_.get(); }

  Owned<EVP_PKEY> original_ = generate_key(reference_library(), GetParam());

 private:
  Owned<BIO> file_{BIO_new(BIO_s_mem())};
  OSSL_LIB_CTX* earlier_default_ = nullptr;
};

TEST_P(KeySource, PemIsOffloaded) {
  char password[] = "password";
  PEM_write_bio_PrivateKey(file(), original(), EVP_aes_128_cbc(), nullptr, 0, nullptr, password);
  expect_offloaded_key_pair(PEM_read_bio_PrivateKey(file(), nullptr, nullptr, password));
  PEM_write_bio_PrivateKey_traditional(file(), original(), nullptr, nullptr, 0, nullptr, nullptr);
  expect_offloaded_key_pair(PEM_read_bio_PrivateKey(file(), nullptr, nullptr, nullptr));
  PEM_write_bio_PUBKEY(file(), original());
  expect_offloaded_public_key(PEM_read_bio_PUBKEY(file(), nullptr, nullptr, nullptr));
}

TEST_P(KeySource, DerIsOffloaded) {
  i2d_PrivateKey_bio(file(), original());
  expect_offloaded_key_pair(d2i_PrivateKey_bio(file(), nullptr));
  i2d_PUBKEY_bio(file(), original());
  expect_offloaded_public_key(d2i_PUBKEY_bio(file(), nullptr));
}

TEST_P(KeySource, CertificateIsOffloaded) {
  i2d_X509_bio(file(), self_signed().get());
  const Certificate certificate(d2i_X509_bio(file(), nullptr), X509_free);
  expect_offloaded_public_key(X509_get_pubkey(certificate.get()));
}

TEST_P(KeySource, Pkcs12IsOffloaded) {
  const Pkcs12 written(PKCS12_create("password", "name", original(), self_signed().get(), nullptr, 0, 0, 1, 1, 0),
                       PKCS12_free);
  i2d_PKCS12_bio(file(), written.get());
  const Pkcs12 read(d2i_PKCS12_bio(file(), nullptr), PKCS12_free);
  EVP_PKEY* key = nullptr;
  EXPECT_TRUE(PKCS12_parse(read.get(), "password", &key, nullptr, nullptr));
  expect_offloaded_key_pair(key);
}

TEST_P(KeySource, FromDataIsOffloaded) {
  expect_offloaded_key_pair(copy_key(convoy_library(), original()).release());
  expect_offloaded_public_key(copy_key(convoy_library(), original(), EVP_PKEY_PUBLIC_KEY).release());
}

TEST_P(KeySource, GeneratedKeyAndItsDuplicateAreOffloaded) {
  Owned<EVP_PKEY> key = generate_key(convoy_library(), GetParam());
  original_ = copy_key(reference_library(), key.get());
  EVP_PKEY* duplicate = EVP_PKEY_dup(key.get());
  expect_offloaded_key_pair(key.release());
  expect_offloaded_key_pair(duplicate);
}

TEST_P(KeySource, LegacyObjectIsOffloaded) {
  EVP_PKEY* key = EVP_PKEY_new();
  EXPECT_TRUE(EVP_PKEY_is_a(original(), "EC") ? EVP_PKEY_assign_EC_KEY(key, EVP_PKEY_get1_EC_KEY(original()))
                                              : EVP_PKEY_assign_RSA(key, EVP_PKEY_get1_RSA(original())));
  if (EVP_PKEY_is_a(key, "EC") || OPENSSL_version_major() < 4) return expect_offloaded_key_pair(key);

  // It may have an RSA_METHOD, which only the default provider can see.
  const Counted counted;
  EXPECT_TRUE(verifies_sample(reference_library(), original(), sign_sample(nullptr, Owned<EVP_PKEY>(key).get())));
  EXPECT_EQ(counted.describe(), " nothing");
}

// OpenSSL cannot do this for the RSA keys of two providers.
TEST_P(KeySource, DecodedAndImportedKeysCompareTheirParameters) {
  EXPECT_EQ(EVP_PKEY_parameters_eq(decoded_key(nullptr, original()).get(), copy_key(nullptr, original()).get()), 1);
}

TEST_P(KeySource, DecodedKeyTakesNoMoreSecureHeapThanWithoutConvoy) {
  const Data der = encoding_of(original(), EVP_PKEY_KEYPAIR);
  const auto taken_in = [&](OSSL_LIB_CTX* library) {
    const std::size_t before = CRYPTO_secure_used();
    const Owned<EVP_PKEY> key = key_from(library, der);
    sign_sample(library, key.get());
    return CRYPTO_secure_used() - before;
  };
  // Whatever lasts, such as a random generator, is made before there is a secure heap.
  for (OSSL_LIB_CTX* library : {convoy_library(), reference_library()})
    sign_sample(library, key_from(library, der).get());
  ASSERT_NE(CRYPTO_secure_malloc_init(1 << 16, 16), 0);
  const std::size_t usual = taken_in(reference_library());
  EXPECT_GT(usual, 0U);
  EXPECT_LE(taken_in(convoy_library()), usual);
  CRYPTO_secure_malloc_done();
}

TEST_P(KeySource, KeyOfOursBecomesALegacyObject) {
  const Owned<EVP_PKEY> key = copy_key(convoy_library(), original());
  EXPECT_TRUE(EVP_PKEY_is_a(original(), "EC") ? EC_KEY_check_key(EVP_PKEY_get0_EC_KEY(key.get()))
                                              : RSA_check_key(EVP_PKEY_get0_RSA(key.get())));
}

TEST_P(KeySource, DecodedKeyIsHeldByTheProviderThatIsPreferredAtTheTime) {
  const Owned<OSSL_LIB_CTX> library = new_convoy_library();
  const auto holder_under = [&](const char* properties) {
    EXPECT_EQ(EVP_set_default_properties(library.get(), properties), 1);
    return std::string(OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(decoded_key(library.get(), original()).get())));
  };
  EXPECT_EQ(holder_under("?provider=convoy"), "convoy");
  EXPECT_EQ(holder_under("?provider=default"), "default");
  EXPECT_EQ(holder_under("provider!=convoy"), "default");
  EXPECT_EQ(holder_under(""), "convoy");  // It was loaded first.
}

INSTANTIATE_TEST_SUITE_P(Keys, KeySource, testing::ValuesIn(kKeyKinds), testing::PrintToStringParamName());

}  // namespace
}  // namespace convoy::test
