// ECDSA's entry points and parameters, held to the default provider's. The arithmetic is tested in test/core/p256.
#include <openssl/core_names.h>
#include <openssl/err.h>

#include <algorithm>
#include <array>

#include "test/provider/signer.h"
#include "test/support/callers.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

class Ecdsa : public testing::Test {
 protected:
  Owned<EVP_MD_CTX> start(const char* digest = "SHA256", bool is_ours = true) const {
    Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
    EXPECT_EQ(EVP_DigestVerifyInit_ex(context.get(), nullptr, digest, is_ours ? convoy_library() : reference_library(),
                                      nullptr, (is_ours ? signer.ours : signer.reference).get(), nullptr),
              1);
    return context;
  }

  static int finish(const Owned<EVP_MD_CTX>& context, Bytes message, Bytes signature) {
    EXPECT_EQ(EVP_DigestVerifyUpdate(context.get(), message.data(), message.size()), 1);
    return EVP_DigestVerifyFinal(context.get(), signature.data(), signature.size());
  }

  int verify(Bytes signature, Bytes digest) const {
    return verify_digest(convoy_library(), signer.ours.get(), signature, digest);
  }

  // Of calls that Convoy leaves alone.
  testing::AssertionResult were_forwarded(std::uint64_t calls) const {
    return counted.on_cpu("ecdsa_verify", calls, route() == "cpu" ? "disabled" : "unsupported");
  }

  void TearDown() override { ERR_clear_error(); }

  Random random{2};
  Signer signer;
  Counted counted;
};

TEST_F(Ecdsa, DigestsOfEveryLengthAreOffloaded) {
  in_jobs(100, [&](std::size_t size) {
    Data digest = random_data(random, size);
    const Data signature = signer.sign_digest(digest);
    EXPECT_EQ(verify(signature, digest), 1) << size;
    if (size == 0) return;
    digest.back() ^= 1;
    EXPECT_EQ(verify(signature, digest), size > 32 ? 1 : 0) << size;
  });
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 199));
}

TEST_F(Ecdsa, MessagesOfEverySizeUnderEveryDigestAreOffloaded) {
  const std::array digests = {"SHA1", "SHA224", "SHA256", "SHA384", "SHA512", "SHA512-256", "SHA3-256", "SHA3-512"};
  const std::array<std::size_t, 5> sizes = {0, 100, 16384, 16385, 300'000};
  in_jobs(digests.size() * sizes.size(), [&](std::size_t i) {
    const char* digest = digests[i / sizes.size()];
    Data message = random_data(random, sizes[i % sizes.size()]);
    const Data signature = signer.sign_message(message, digest);
    EXPECT_EQ(EVP_DigestVerify(start(digest).get(), signature.data(), signature.size(), message.data(), message.size()),
              1);

    const auto in_parts = start(digest);
    EXPECT_EQ(EVP_DigestVerifyUpdate(in_parts.get(), message.data(), message.size() / 3), 1);
    EXPECT_EQ(finish(in_parts, Bytes(message).subspan(message.size() / 3), signature), 1) << digest;
    message.push_back(0);
    EXPECT_EQ(finish(start(digest), message, signature), 0) << digest;
  });
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 120));
}

TEST_F(Ecdsa, CopiedContextsGoTheirOwnWays) {
  for (const std::size_t shared_size : {10, 20'000}) {
    const Data whole = random_data(random, shared_size + 10);
    const Bytes shared = Bytes(whole).first(shared_size);
    const auto original = start();
    ASSERT_EQ(EVP_DigestVerifyUpdate(original.get(), shared.data(), shared.size()), 1);
    const Owned<EVP_MD_CTX> copy(EVP_MD_CTX_new());
    ASSERT_EQ(EVP_MD_CTX_copy_ex(copy.get(), original.get()), 1);
    EXPECT_EQ(finish(original, Bytes(whole).last(10), signer.sign_message(whole)), 1);
    EXPECT_EQ(finish(copy, {}, signer.sign_message(shared)), 1);
  }
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 4));
}

TEST_F(Ecdsa, ContextIsReusedAfterFinalAsTheDefaultProviderAllows) {
  const Data message = random_data(random, 50);
  std::array<std::vector<int>, 2> results;
  for (const bool is_ours : {false, true}) {
    const auto context = start("SHA256", is_ours);
    for (const char* digest : {"SHA256", "SHA384"}) {
      EVP_MD_CTX_set_flags(context.get(), EVP_MD_CTX_FLAG_FINALISE);
      results[is_ours].push_back(finish(context, message, signer.sign_message(message, digest)));
      results[is_ours].push_back(EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha384(), nullptr, nullptr));
    }
  }
  EXPECT_EQ(results[true], results[false]);
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 2));
}

TEST_F(Ecdsa, ParametersReadAsTheDefaultProvidersDo) {
  std::array<std::string, 2> seen;
  for (const bool is_ours : {false, true}) {
    const auto context = start("SHA384", is_ours);
    EVP_PKEY_CTX* inner = EVP_MD_CTX_get_pkey_ctx(context.get());
    Data identifier(64);
    std::size_t digest_size = 0;
    OSSL_PARAM wanted[] = {
        OSSL_PARAM_octet_string(OSSL_SIGNATURE_PARAM_ALGORITHM_ID, identifier.data(), identifier.size()),
        OSSL_PARAM_size_t(OSSL_SIGNATURE_PARAM_DIGEST_SIZE, &digest_size), OSSL_PARAM_END};
    ASSERT_EQ(EVP_PKEY_CTX_get_params(inner, wanted), 1);
    seen[is_ours] = to_hex(Bytes(identifier).first(wanted[0].return_size)) + " " + std::to_string(digest_size);
    for (const OSSL_PARAM* list : {EVP_PKEY_CTX_gettable_params(inner), EVP_PKEY_CTX_settable_params(inner)}) {
      for (; list->key; ++list) seen[is_ours] += std::string(" ") + list->key;
    }
    EXPECT_STREQ(OSSL_PROVIDER_get0_name(EVP_PKEY_CTX_get0_provider(inner)), is_ours ? "convoy" : "default");
  }
  EXPECT_EQ(seen[true], seen[false]);
  EXPECT_TRUE(seen[true].starts_with("300A06082A8648CE3D040303 48"));
}

TEST_F(Ecdsa, DigestOfTheWrongLengthForTheNamedHashIsRefused) {
  const Data digest = random_data(random, 20);
  const Data signature = signer.sign_digest(digest);
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(convoy_library(), signer.ours.get(), nullptr));
  ASSERT_EQ(EVP_PKEY_verify_init(context.get()), 1);
  EXPECT_EQ(EVP_PKEY_verify(context.get(), signature.data(), signature.size(), digest.data(), digest.size()), 1);
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 1));

  counted = {};
  ASSERT_EQ(EVP_PKEY_CTX_set_signature_md(context.get(), EVP_sha256()), 1);
  EXPECT_EQ(EVP_PKEY_verify(context.get(), signature.data(), signature.size(), digest.data(), digest.size()), 0);
  EXPECT_TRUE(were_forwarded(1));
}

// Each holds the numbers of a valid signature, or tries to.
std::vector<Data> malformed_forms_of(const Data& der) {
  const std::string r = to_hex(Bytes(der).subspan(4, der[3]));
  const std::string s = to_hex(Bytes(der).subspan(6 + der[3]));
  const auto length = [](const std::string& hex) { return to_hex(Data{static_cast<std::uint8_t>(hex.size() / 2)}); };
  const auto tagged = [&](const std::string& tag, const std::string& hex) { return tag + length(hex) + hex; };
  const std::string whole_r = tagged("02", r);
  const std::string whole_s = tagged("02", s);
  const std::string body = whole_r + whole_s;

  std::vector<std::string> forms = {
      to_hex(der) + "00",
      tagged("3081", body),
      tagged("308200", body),
      "3080" + body + "0000",
      tagged("31", body),
      tagged("10", body),
      tagged("3F10", body),
      tagged("30", body + "0500"),
      tagged("30", whole_r),
      tagged("30", body + whole_s),
      tagged("30", to_hex(der)),
      "3000",
      "30FF" + body,
      "3084FFFFFFFF" + body,
      r + s,
  };
  for (const std::string& number : {r, s}) {
    for (const std::string& bad :
         {tagged("02", "00" + number), tagged("02", "FF" + number), tagged("0281", number), tagged("03", number),
          tagged("22", number), tagged("02", "01" + std::string(64, '0')), tagged("02", "80"), std::string("0200"),
          "027F" + number}) {
      forms.push_back(tagged("30", number == r ? bad + whole_s : whole_r + bad));
    }
  }
  std::vector<Data> all;
  all.reserve(forms.size() + der.size());
  for (const std::string& form : forms) all.push_back(from_hex(form));
  for (std::size_t size = 0; size < der.size(); ++size) all.emplace_back(der.data(), der.data() + size);
  return all;
}

TEST_F(Ecdsa, MalformedDerGetsTheDefaultProvidersAnswerAndErrors) {
  const Data digest = random_data(random, 32);
  const auto forms = malformed_forms_of(signer.sign_digest(digest));
  for (const Data& form : forms) {
    const int expected = verify_digest(reference_library(), signer.reference.get(), form, digest);
    const unsigned long expected_error = ERR_peek_last_error();
    ERR_clear_error();
    EXPECT_LE(expected, 0);
    EXPECT_EQ(verify(form, digest), expected) << to_hex(form);
    EXPECT_EQ(ERR_peek_last_error(), expected_error) << to_hex(form);
    ERR_clear_error();
  }
  EXPECT_TRUE(were_forwarded(forms.size()));
}

TEST_F(Ecdsa, MalformedSignatureOfALongMessageGetsTheDefaultProvidersAnswer) {
  const Data message = random_data(random, 20'000);
  const Data signature = from_hex("3000");
  EXPECT_EQ(finish(start(), message, signature), finish(start("SHA256", false), message, signature));
  EXPECT_TRUE(were_forwarded(1));
}

TEST_F(Ecdsa, OtherCurvesAreForwarded) {
  for (const char* curve : {"P-224", "P-384", "P-521", "secp256k1", "brainpoolP256r1"}) {
    signer = Signer(curve);
    const Data message = random_data(random, 50);
    EXPECT_EQ(finish(start(), message, signer.sign_message(message)), 1) << curve;
    EXPECT_EQ(verify(signer.sign_digest(message), message), 1) << curve;
  }
  EXPECT_TRUE(were_forwarded(10));
}

TEST_F(Ecdsa, SigningAfterAQueryOfTheSizeIsOffloaded) {
  const Data message = random_data(random, 50);
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  ASSERT_EQ(
      EVP_DigestSignInit_ex(context.get(), nullptr, "SHA256", convoy_library(), nullptr, signer.ours.get(), nullptr),
      1);
  std::size_t size = 0;
  ASSERT_EQ(EVP_DigestSign(context.get(), nullptr, &size, message.data(), message.size()), 1);
  Data signature(size);
  ASSERT_EQ(EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()), 1);
  EXPECT_EQ(finish(start("SHA256", false), message, Bytes(signature).first(size)), 1);
  EXPECT_TRUE(counted.offloaded("ecdsa_sign", 1));
}

TEST_F(Ecdsa, ChangedKeyIsNotRememberedByItsOldPoint) {
  const Data digest = random_data(random, 32);
  const Signer other;
  ASSERT_EQ(verify(signer.sign_digest(digest), digest), 1);
  Data point(65);
  ASSERT_EQ(EVP_PKEY_get_octet_string_param(other.reference.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, point.data(), 65,
                                            nullptr),
            1);
  ASSERT_EQ(EVP_PKEY_set1_encoded_public_key(signer.ours.get(), point.data(), point.size()), 1);
  EXPECT_EQ(verify(signer.sign_digest(digest), digest), 0);
  EXPECT_EQ(verify(other.sign_digest(digest), digest), 1);
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 3));
}

TEST_F(Ecdsa, KeyInCompressedFormOrWithExplicitParametersIsOffloaded) {
  const Data digest = random_data(random, 32);
  for (const auto& [name, value] : {std::pair{OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, "compressed"},
                                    std::pair{OSSL_PKEY_PARAM_EC_ENCODING, "explicit"}}) {
    ASSERT_EQ(EVP_PKEY_set_utf8_string_param(signer.ours.get(), name, value), 1);
    EXPECT_EQ(verify(signer.sign_digest(digest), digest), 1) << value;
  }
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 2));
}

TEST_F(Ecdsa, KeyWithoutAPointGetsTheDefaultProvidersAnswer) {
  const Data digest = random_data(random, 32);
  const Data signature = signer.sign_digest(digest);
  std::array<int, 2> results{};
  for (const bool is_ours : {false, true}) {
    OSSL_LIB_CTX* library = is_ours ? convoy_library() : reference_library();
    const auto bare = copy_key(library, signer.reference.get(), EVP_PKEY_KEY_PARAMETERS);
    results[is_ours] = verify_digest(library, bare.get(), signature, digest);
  }
  EXPECT_EQ(results[true], results[false]);
  EXPECT_TRUE(were_forwarded(1));
}

}  // namespace
}  // namespace convoy::test
