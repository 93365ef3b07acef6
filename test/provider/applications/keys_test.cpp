// However an application comes by a key, its calls reach the batch path.
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include "test/provider/applications/signing.h"
#include "test/support/libraries.h"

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
  expect_offloaded_key_pair(key);
}

TEST_P(KeySource, KeyOfOursBecomesALegacyObject) {
  const Owned<EVP_PKEY> key = copy_key(convoy_library(), original());
  EXPECT_TRUE(EVP_PKEY_is_a(original(), "EC") ? EC_KEY_check_key(EVP_PKEY_get0_EC_KEY(key.get()))
                                              : RSA_check_key(EVP_PKEY_get0_RSA(key.get())));
}

INSTANTIATE_TEST_SUITE_P(Keys, KeySource, testing::ValuesIn(kKeyKinds), testing::PrintToStringParamName());

}  // namespace
}  // namespace convoy::test
