// RSA signatures through EVP, held to the default provider's answers.
#include <openssl/err.h>

#include "test/core/rsa/calls.h"

namespace convoy::test {
namespace {

using enum Action;

class RsaSignature : public RsaTest {
 protected:
  Data signed_by_default(const Scheme& scheme, const Data& digest) {
    return ask_default({kSign, keys_, scheme, digest}).output;
  }

  // Signs, verifies, rejects another digest, and recovers. That is one private operation and three public ones.
  void add_deterministic(Calls& calls, const Scheme& scheme, const Data& digest) {
    const Data signature = signed_by_default(scheme, digest);
    Data other = digest;
    other.back() ^= 1;
    calls.insert(calls.end(), {{kSign, keys_, scheme, digest},
                               {kVerify, keys_, scheme, digest, signature},
                               {kVerify, keys_, scheme, other, signature},
                               {kRecover, keys_, scheme, signature}});
  }

  const Data digest_ = data(32);
};

TEST_F(RsaSignature, Pkcs1IsTheDefaultProvidersByteForByteUnderEveryDigestAndNone) {
  Calls calls;
  for (const char* name : {"MD5", "MD5-SHA1", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512", "SHA512-224",
                           "SHA512-256", "SHA3-224", "SHA3-256", "SHA3-384", "SHA3-512", "2.16.840.1.101.3.4.2.1"}) {
    add_deterministic(calls, {"pkcs1", name}, digest_of(name, data(9)));
  }
  for (const std::size_t size : {1, 36, 128 - 11}) add_deterministic(calls, {}, data(size));
  add_deterministic(calls, {"none"}, keys_.random_block(random_));
  EXPECT_EQ(count_successes(expect_same_answers(calls)), calls.size() / 4 * 3);
  EXPECT_TRUE(counted_.offloaded("rsa_private", calls.size() / 4));
  EXPECT_TRUE(counted_.offloaded("rsa_public", calls.size() / 4 * 3));
}

TEST_F(RsaSignature, LegacyDigestsKeepTheirOddities) {
  const Owned<OSSL_PROVIDER> providers[] = {
      Owned<OSSL_PROVIDER>(OSSL_PROVIDER_load(reference_library(), "default")),
      Owned<OSSL_PROVIDER>(OSSL_PROVIDER_try_load(reference_library(), "legacy", 1)),
      Owned<OSSL_PROVIDER>(OSSL_PROVIDER_load(convoy_library(), "legacy"))};
  if (!providers[1]) GTEST_SKIP() << take_errors();
  Calls calls;
  add_deterministic(calls, {"pkcs1", "RIPEMD160"}, data(20));
  const Data mdc2 = digest_of("MDC2", data(9));  // Some distributions leave it out.
  ERR_clear_error();
  if (!mdc2.empty()) add_deterministic(calls, {"pkcs1", "MDC2"}, mdc2);
  const std::size_t digests = calls.size() / 4;
  if (!mdc2.empty()) {
    const Data in_digest_info = signed_by_default({}, from_hex("301c300806045508036505000410" + to_hex(mdc2)));
    calls.push_back({kVerify, keys_, {"pkcs1", "MDC2"}, mdc2, in_digest_info});
  }
  EXPECT_EQ(count_successes(expect_same_answers(calls)), calls.size() - digests);
  EXPECT_TRUE(counted_.offloaded("rsa_private", digests));
  EXPECT_TRUE(counted_.offloaded("rsa_public", calls.size() - digests));

  const Counted later;
  EXPECT_EQ(count_successes(expect_same_answers({{kSign, keys_, {"pkcs1", "MD4"}, data(16)}})), 1U);
  EXPECT_TRUE(forwarded(later, "rsa_private", 1));
}

// Each signature is checked under every rule, which also shows that its salt is as long as the default provider's.
TEST_F(RsaSignature, PssFollowsEverySaltRuleBothWays) {
  std::vector<const char*> rules = {nullptr, "0", "1", "20", "digest", "max", "auto"};
  if (OPENSSL_VERSION_PREREQ(3, 1)) rules.push_back("auto-digestmax");
  Calls signings;
  for (const char* rule : rules) {
    signings.push_back({kSign, keys_, {"pss", "SHA256", nullptr, rule}, digest_});
    signings.push_back({kSign, keys_, {"pss", "SHA512", "SHA1", rule}, data(64)});  // Its salt has only 62 bytes' room.
  }
  const Answers ours = ask_convoy(signings);
  Calls checks;
  for (std::size_t i = 0; i < signings.size(); ++i) {
    const Answer theirs = ask_default(signings[i]);
    EXPECT_EQ(ours[i].result, theirs.result) << signings[i];
    if (theirs.result != 1) continue;
    for (const char* rule : rules) {
      Call check = {kVerify, keys_, signings[i].scheme, signings[i].input, ours[i].output};
      check.scheme.salt = rule;
      const int verdict_on_ours = ask_default(check).result;
      check.signature = theirs.output;
      EXPECT_EQ(verdict_on_ours, ask_default(check).result) << signings[i] << " under " << check;
      checks.push_back(check);
    }
  }
  const std::size_t accepted = count_successes(expect_same_answers(checks));
  EXPECT_GE(accepted, 2 * signings.size());
  EXPECT_LT(accepted, checks.size());
  // A salt as long as SHA-512's digest does not fit.
  const std::size_t unfit = route() == "cpu" ? 0 : 1;
  EXPECT_EQ(counted_["rsa_private." + route()], signings.size() - unfit);
  EXPECT_EQ(counted_["rsa_public." + route()], checks.size() - unfit * (rules.size() - 1));
}

TEST_F(RsaSignature, PssSaltsAreFresh) {
  const Answers answers = ask_convoy(Calls(2, {kSign, keys_, {"pss", "SHA256", nullptr, "8"}, digest_}));
  EXPECT_NE(answers[0].output, answers[1].output);
  EXPECT_TRUE(counted_.offloaded("rsa_private", 2));
}

TEST_F(RsaSignature, MessagesShortAndLongAreOffloaded) {
  Calls calls;
  for (const std::size_t size : {0, 100, 16384, 16385, 100'000}) {
    calls.push_back({kSignMessage, keys_, {nullptr, "SHA256"}, data(size)});
    calls.push_back({kSignMessage, keys_, {"pss", "SHA3-256", "SHA384", "7"}, data(size)});
  }
  expect_cross_checks(calls);
  EXPECT_TRUE(counted_.offloaded("rsa_private", calls.size()));
  EXPECT_TRUE(counted_.offloaded("rsa_public", calls.size()));
}

TEST_F(RsaSignature, RestrictedPssKeyKeepsItsRestrictions) {
  const Keys keys(Keys::numbers_of(rsa_key(1024)), "RSA-PSS",
                  {{"digest", "SHA256"}, {"mgf1-digest", "SHA384"}, {"saltlen", "24"}});
  const Keys unrestricted(Keys::numbers_of(rsa_key(1024)), "RSA-PSS");
  const Calls allowed = {{kSign, keys, {}, digest_},
                         {kSign, keys, {.salt = "40"}, digest_},
                         {kSignMessage, keys, {.salt = "digest"}, data(20'000)},
                         {kSignMessage, unrestricted, {.digest = "SHA224"}, data(5)}};
  expect_cross_checks(allowed);
  const Data short_salt = signed_by_default({"pss", "SHA256", "SHA384", "23"}, digest_);
  EXPECT_EQ(ask_convoy({kVerify, keys, {}, digest_, short_salt}).result, 0);
  expect_same_refusals({{kSign, keys, {.salt = "23"}, digest_},
                        {kSign, keys, {.digest = "SHA1"}, data(20)},
                        {kSign, keys, {.mask_digest = "SHA256"}, digest_},
                        {kSign, keys, {"pkcs1"}, digest_},
                        {kEncrypt, keys, {}, digest_}});
  EXPECT_TRUE(counted_.offloaded("rsa_private", allowed.size()));
  EXPECT_TRUE(counted_.offloaded("rsa_public", allowed.size() + 1));
}

TEST_F(RsaSignature, ChangingAnyByteOfThePaddingIsRejected) {
  Calls calls;
  for (const Scheme& scheme : {Scheme{"pkcs1", "SHA256"}, Scheme{"pkcs1"}, Scheme{"pss", "SHA256", nullptr, "32"}}) {
    const Data block = keys_.to_e(signed_by_default(scheme, digest_));
    for (std::size_t place = 0; place < block.size(); ++place) {
      Data changed = block;
      changed[place] ^= 1;
      calls.push_back({kVerify, keys_, scheme, digest_, keys_.to_d(changed)});
    }
  }
  EXPECT_EQ(count_successes(expect_same_answers(calls)), 0U);
  EXPECT_TRUE(counted_.offloaded("rsa_public", calls.size()));
}

TEST_F(RsaSignature, MisshapenPkcs1BlocksGetTheDefaultProvidersVerdicts) {
  const auto filler = [](std::size_t size) { return std::string(2 * size, 'f'); };
  const std::string hash = to_hex(digest_);
  const std::string info = "3031300d060960864801650304020105000420" + hash;
  Calls calls;
  for (const std::string& hex : {
           "0001" + filler(7) + "00" + to_hex(data(118)),                             // Too little filler.
           "0001" + filler(8) + "00" + info + to_hex(data(66)),                       // Bytes after the digest.
           "0001" + filler(126),                                                      // No separator.
           "0001" + filler(125) + "00",                                               // No payload.
           "0002" + filler(74) + "00" + info,                                         // The type for encryption.
           "000001" + filler(73) + "00" + info,                                       // Too short.
           "0001" + filler(76) + "00302f300b06096086480165030402010420" + hash,       // No NULL.
           "0001" + filler(73) + "00308131300d060960864801650304020105000420" + hash  // Not DER.
       }) {
    const Data signature = keys_.to_d(from_hex(hex));
    ASSERT_EQ(signature.size(), 128U);
    for (const char* digest : {"SHA256", static_cast<const char*>(nullptr)}) {
      calls.push_back({kVerify, keys_, {"pkcs1", digest}, digest ? digest_ : Data(), signature});
      calls.push_back({kRecover, keys_, {"pkcs1", digest}, signature});
    }
  }
  const Answers answers = expect_same_answers(calls);
  for (std::size_t i = 0; i < calls.size(); i += 2) EXPECT_EQ(answers[i].result, 0) << i;
  EXPECT_TRUE(counted_.offloaded("rsa_public", calls.size()));
}

TEST_F(RsaSignature, PssBlockWithAsManyBitsAsTheModulusIsRejected) {
  Calls calls;
  for (const std::size_t bits : {1021, 1024, 1025}) {
    const Keys keys(rsa_key(bits));
    const Scheme scheme = {"pss", "SHA256", nullptr, "32"};
    Data block = keys.near_modulus(0);
    while (block >= keys.near_modulus(0)) {
      block = keys.to_e(ask_default({kSign, keys, scheme, digest_}).output);
      block[0] |= static_cast<std::uint8_t>(1 << (bits - 1) % 8);
    }
    calls.push_back({kVerify, keys, scheme, digest_, keys.to_d(block)});
  }
  EXPECT_EQ(count_successes(expect_same_answers(calls)), 0U);
  EXPECT_TRUE(counted_.offloaded("rsa_public", calls.size()));
}

TEST_F(RsaSignature, MalformedCallsGetTheDefaultProvidersRefusal) {
  const Scheme pkcs1 = {"pkcs1", "SHA256"};
  const Scheme pss = {"pss", "SHA256"};
  const Data signature = signed_by_default(pkcs1, digest_);
  const Calls signings = {{kSign, keys_, pkcs1, data(31)},
                          {kSign, keys_, pss, data(33)},
                          {kSign, keys_, pkcs1, digest_, {}, 127},
                          {kSign, keys_, {}, data(118)},
                          {kSign, keys_, {"none"}, data(127)},
                          {kSign, keys_, {"none"}, keys_.near_modulus(0)},
                          {kSign, keys_, {"pss", "SHA256", nullptr, "95"}, digest_},
                          {kSignMessage, keys_, pkcs1, data(10), {}, 127},
                          {kSignMessage, keys_, pss, data(20'000), {}, 127}};
  Calls checks = {{kVerify, keys_, pkcs1, data(31), signature},
                  {kVerify, keys_, pss, data(31), signature},
                  {kRecover, keys_, pkcs1, keys_.near_modulus(0)}};
  for (const Data& bad : {Data(), data(127), data(129), keys_.near_modulus(0), keys_.near_modulus(1), Data(128, 255)}) {
    checks.push_back({kVerify, keys_, pkcs1, digest_, bad});
    // After a message that is too long to keep, OpenSSL 4.0 refuses a null signature with another error.
    checks.push_back({kVerifyMessage, keys_, pss, data(bad.empty() ? 10 : 20'000), bad});
  }
  expect_same_refusals(signings);
  expect_same_refusals(checks);
  EXPECT_TRUE(forwarded(counted_, "rsa_private", signings.size()));
  EXPECT_TRUE(forwarded(counted_, "rsa_public", checks.size()));
}

TEST_F(RsaSignature, X931IsForwarded) {
  const Scheme x931 = {"x931", "SHA256"};
  expect_cross_checks({{kSign, keys_, x931, digest_}, {kSignMessage, keys_, x931, data(20'000)}});
  EXPECT_TRUE(forwarded(counted_, "rsa_private", 2));
  EXPECT_TRUE(forwarded(counted_, "rsa_public", 2));
}

TEST_F(RsaSignature, ContextFollowsItsParametersAndACopyKeepsItsOwn) {
  const auto sign = [&](const Owned<EVP_PKEY_CTX>& context) {
    std::size_t size = 0;
    EXPECT_EQ(EVP_PKEY_sign(context.get(), nullptr, &size, digest_.data(), digest_.size()), 1);
    Data signature(size);
    EXPECT_EQ(EVP_PKEY_sign(context.get(), signature.data(), &size, digest_.data(), digest_.size()), 1);
    return signature;
  };
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(convoy_library(), keys_.ours.get(), nullptr));
  ASSERT_EQ(EVP_PKEY_sign_init(context.get()), 1);
  EXPECT_EQ(sign(context), signed_by_default({}, digest_));
  const Owned<EVP_PKEY_CTX> copy(EVP_PKEY_CTX_dup(context.get()));
  const Scheme unsalted = {"pss", "SHA256", "SHA1", "0"};
  ASSERT_TRUE(apply(context.get(), unsalted));
  EXPECT_EQ(sign(context), signed_by_default(unsalted, digest_));
  EXPECT_EQ(sign(copy), signed_by_default({}, digest_));
  EXPECT_TRUE(counted_.offloaded("rsa_private", 3));
}

#if OPENSSL_VERSION_PREREQ(3, 4)
TEST_F(RsaSignature, CompositesAndTheMessageApiAreOffloaded) {
  for (const std::string digest : {"SHA256", "SHA3-384", "SHA512-224"}) {
    const Owned<EVP_SIGNATURE> algorithm(EVP_SIGNATURE_fetch(convoy_library(), ("RSA-" + digest).c_str(), nullptr));
    const Owned<EVP_PKEY_CTX> owned(EVP_PKEY_CTX_new_from_pkey(convoy_library(), keys_.ours.get(), nullptr));
    EVP_PKEY_CTX* context = owned.get();
    const Data message = data(digest == "SHA256" ? 20'000 : 50);
    const Data hashed = digest_of(digest.c_str(), message);
    const Data expected = signed_by_default({"pkcs1", digest.c_str()}, hashed);
    Data signature(128);
    std::size_t size = signature.size();

    ASSERT_EQ(EVP_PKEY_sign_message_init(context, algorithm.get(), nullptr), 1);
    EXPECT_EQ(EVP_PKEY_sign(context, signature.data(), &size, message.data(), message.size()), 1);
    EXPECT_EQ(signature, expected);
    EXPECT_NE(EVP_PKEY_sign(context, signature.data(), &size, message.data(), message.size()), 1);

    ASSERT_EQ(EVP_PKEY_verify_message_init(context, algorithm.get(), nullptr), 1);
    EXPECT_EQ(EVP_PKEY_CTX_set_signature(context, expected.data(), expected.size()), 1);
    EXPECT_EQ(EVP_PKEY_verify_message_update(context, message.data(), message.size()), 1);
    EXPECT_EQ(EVP_PKEY_verify_message_final(context), 1);

    ASSERT_EQ(EVP_PKEY_verify_init_ex2(context, algorithm.get(), nullptr), 1);
    EXPECT_EQ(EVP_PKEY_verify(context, expected.data(), expected.size(), hashed.data(), hashed.size()), 1);
  }
  ERR_clear_error();
  EXPECT_EQ(counted_["rsa_private." + route()], route() == "cpu" ? 6U : 3U);
  EXPECT_TRUE(counted_.offloaded("rsa_public", 6));
}
#endif

}  // namespace
}  // namespace convoy::test
