// EC key management and ECDH, which are forwarded whole.
#include <openssl/core_names.h>
#include <openssl/decoder.h>
#include <openssl/x509.h>

#include "test/provider/signer.h"

namespace convoy::test {
namespace {

const char* provider_of(const Owned<EVP_PKEY>& key) {
  return OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(key.get()));
}

Data encoded(const Owned<EVP_PKEY>& key) {
  Data der(i2d_PrivateKey(key.get(), nullptr));
  std::uint8_t* next = der.data();
  i2d_PrivateKey(key.get(), &next);
  return der;
}

Data shared_secret(OSSL_LIB_CTX* library, const Owned<EVP_PKEY>& own, const Owned<EVP_PKEY>& peer, const char* by) {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(library, own.get(), nullptr));
  EXPECT_EQ(EVP_PKEY_derive_init(context.get()), 1);
  EXPECT_STREQ(OSSL_PROVIDER_get0_name(EVP_PKEY_CTX_get0_provider(context.get())), by);
  EXPECT_EQ(EVP_PKEY_derive_set_peer(context.get(), peer.get()), 1);
  const Owned<EVP_PKEY_CTX> copy(EVP_PKEY_CTX_dup(context.get()));
  Data secret(80);
  std::size_t size = secret.size();
  EXPECT_EQ(EVP_PKEY_derive(copy.get(), secret.data(), &size), 1);
  secret.resize(size);
  return secret;
}

TEST(EcKeys, AreGeneratedCheckedCopiedAndEncodedOnEveryKindOfCurve) {
  for (const char* curve : {"P-256", "P-384", "P-521", "secp256k1", "sect233k1"}) {
    const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(convoy_library(), nullptr, "EC", curve));
    ASSERT_TRUE(key) << take_errors();
    EXPECT_STREQ(provider_of(key), "convoy");
    const Owned<EVP_PKEY_CTX> checker(EVP_PKEY_CTX_new_from_pkey(convoy_library(), key.get(), nullptr));
    EXPECT_EQ(EVP_PKEY_check(checker.get()), 1);

    const Owned<EVP_PKEY> copy(EVP_PKEY_dup(key.get()));
    EXPECT_EQ(EVP_PKEY_eq(key.get(), copy.get()), 1);
    const auto reference = copy_key(reference_library(), key.get());
    EXPECT_EQ(encoded(key), encoded(reference));
    EXPECT_EQ(EVP_PKEY_get_security_bits(key.get()), EVP_PKEY_get_security_bits(reference.get()));
  }
}

TEST(EcKeys, AreGeneratedFromATemplate) {
  const Signer model("P-384");
  const Owned<EVP_PKEY_CTX> generator(EVP_PKEY_CTX_new_from_pkey(convoy_library(), model.ours.get(), nullptr));
  EVP_PKEY* made = nullptr;
  ASSERT_EQ(EVP_PKEY_keygen_init(generator.get()), 1);
  ASSERT_EQ(EVP_PKEY_keygen(generator.get(), &made), 1);
  const Owned<EVP_PKEY> key(made);
  EXPECT_EQ(EVP_PKEY_parameters_eq(key.get(), model.ours.get()), 1);
  EXPECT_EQ(EVP_PKEY_eq(key.get(), model.ours.get()), 0);
}

// All but the first take a short cut, which must not show. A name's stated size ends at its dash, but OpenSSL reads on.
TEST(EcKeys, PublicKeysOneAfterAnotherAreImportedAsTheDefaultProviderDoes) {
  const Owned<OSSL_LIB_CTX> fresh = new_convoy_library();
  const auto import = [](OSSL_LIB_CTX* library, Data point, std::string group, std::string form) {
    OSSL_PARAM given[] = {
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, group.data(), std::min(group.size(), group.find('-'))),
        OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size()),
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, form.data(),
                               std::min(form.size(), form.find('-'))),
        OSSL_PARAM_END};
    const Owned<EVP_PKEY_CTX> maker(EVP_PKEY_CTX_new_from_name(library, "EC", nullptr));
    EVP_PKEY* made = nullptr;
    EVP_PKEY_fromdata_init(maker.get());
    const int result = EVP_PKEY_fromdata(maker.get(), &made, EVP_PKEY_PUBLIC_KEY, given);
    const Owned<EVP_PKEY> key(made);
    if (result != 1) return std::string(take_errors().empty() ? "refused in silence" : "refused");
    Data der(i2d_PUBKEY(key.get(), nullptr));
    std::uint8_t* next = der.data();
    i2d_PUBKEY(key.get(), &next);
    return to_hex(der);
  };
  for (int i = 0; i < 12; ++i) {
    Data point(65);
    EVP_PKEY_get_octet_string_param(Signer().reference.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, point.data(), 65,
                                    nullptr);
    if (i % 6 == 2) point.back() ^= 1;
    const char* group = i % 6 == 4 ? "prime256v1-junk" : "prime256v1";
    const char* form = i % 6 == 3 ? "compressed" : i % 6 == 5 ? "uncompressed-junk" : "uncompressed";
    const std::string expected = import(reference_library(), point, group, form);
    EXPECT_EQ(expected.starts_with("refused"), i % 6 == 2 || i % 6 >= 4) << i;
    EXPECT_EQ(import(fresh.get(), point, group, form), expected) << i;
  }
}

// Two integers are Diffie-Hellman parameters or an RSA public key, whichever decoder is tried first.
TEST(Decoders, ReadAnAmbiguousStructureAsTheDefaultProviderDoes) {
  const auto type_in = [](OSSL_LIB_CTX* library) {
    const unsigned char der[] = {0x30, 6, 2, 1, 23, 2, 1, 5};
    const unsigned char* start = der;
    std::size_t size = sizeof der;
    EVP_PKEY* key = nullptr;
    OSSL_DECODER_CTX* decoder = OSSL_DECODER_CTX_new_for_pkey(&key, "DER", nullptr, nullptr, 0, library, nullptr);
    EXPECT_EQ(OSSL_DECODER_from_data(decoder, &start, &size), 1);
    OSSL_DECODER_CTX_free(decoder);
    return EVP_PKEY_get_base_id(Owned<EVP_PKEY>(key).get());
  };
  EXPECT_EQ(type_in(convoy_library()), type_in(reference_library()));
}

TEST(EcKeys, UnknownCurveIsRefused) {
  EXPECT_EQ(EVP_PKEY_Q_keygen(convoy_library(), nullptr, "EC", "P-257"), nullptr);
  EXPECT_NE(take_errors(), "");
}

TEST(Ecdh, AgreesWithTheDefaultProvider) {
  const Signer one;
  const Signer other;
  const Data secret = shared_secret(convoy_library(), one.ours, other.ours, "convoy");
  EXPECT_EQ(secret.size(), 32U);
  EXPECT_EQ(secret, shared_secret(reference_library(), other.reference, one.reference, "default"));
}

TEST(Provider, NeverClaimsFips) {
  EXPECT_TRUE(Owned<EVP_SIGNATURE>(EVP_SIGNATURE_fetch(convoy_library(), "ECDSA", "provider=convoy")));
  EXPECT_FALSE(Owned<EVP_SIGNATURE>(EVP_SIGNATURE_fetch(convoy_library(), "ECDSA", "provider=convoy,fips=yes")));
  take_errors();
}

}  // namespace
}  // namespace convoy::test
