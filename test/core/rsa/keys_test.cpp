// RSA keys of every size and shape: those that are offloaded, and those that are forwarded.
#include <openssl/core_names.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include "test/core/rsa/calls.h"
#include "test/support/callers.h"

namespace convoy::test {
namespace {

using enum Action;
using RsaKeys = RsaTest;

constexpr std::size_t kExercises = 8;

// Makes kExercises private operations and as many public ones, on edge operands and under every padding.
void exercise(const Keys& keys, Random& random) {
  Data one(keys.bytes());
  one.back() = 1;
  Data extreme(keys.bytes(), 0xFF);
  std::fill_n(extreme.begin(), 1 + extreme.size() / 8, 0);
  std::fill_n(extreme.end() - 8, 4, 0);
  const Data digest = random_data(random, 32);
  const Call signing = {kSign, keys, {"pkcs1", "SHA256"}, digest};
  const Call salted = {kSign, keys, {"pss", "SHA256", nullptr, "max"}, digest};
  const Call encryption = {kEncrypt, keys, {"oaep"}, random_data(random, keys.bytes() - 42)};

  Calls calls = {signing,
                 {kVerify, keys, signing.scheme, digest, ask_default(signing).output},
                 {kSign, keys, {"pss", "SHA256", nullptr, "0"}, digest},
                 {kVerify, keys, salted.scheme, digest, ask_default(salted).output},
                 {kDecrypt, keys, encryption.scheme, ask_default(encryption).output},
                 {kRecover, keys, signing.scheme, ask_default(signing).output}};
  for (const Data& operand : {Data(keys.bytes()), one, keys.near_modulus(-1), extreme}) {
    calls.push_back({kDecrypt, keys, {"none"}, operand});
    calls.push_back({kEncrypt, keys, {"none"}, operand});
  }
  const std::size_t deterministic = calls.size();
  calls.insert(calls.end(), {salted, encryption});

  const Answers answers = ask_convoy(calls);
  EXPECT_EQ(count_successes(answers), calls.size());
  for (std::size_t i = 0; i < deterministic; ++i)
    EXPECT_EQ(answers[i].output, ask_default(calls[i]).output) << calls[i];
  EXPECT_EQ(ask_default({kVerify, keys, salted.scheme, digest, answers[deterministic].output}).result, 1);
  EXPECT_EQ(ask_default({kDecrypt, keys, encryption.scheme, answers.back().output}).output, encryption.input);
}

class RsaSizes : public RsaTest, public testing::WithParamInterface<std::size_t> {};

TEST_P(RsaSizes, AgreeWithTheDefaultProviderUnderEveryPadding) {
  exercise(Keys(rsa_key(GetParam())), random_);
  EXPECT_TRUE(counted_.offloaded("rsa_private", kExercises));
  EXPECT_TRUE(counted_.offloaded("rsa_public", kExercises));
}

INSTANTIATE_TEST_SUITE_P(Small, RsaSizes, testing::Values(768, 769, 1023, 1024, 1025, 2047, 2048),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Large, RsaSizes, testing::Values(2049, 3072, 4095, 4096, 6144, 8192),
                         testing::PrintToStringParamName());

TEST_F(RsaKeys, PrimesMayComeInEitherOrderOrDifferInLengthAndExponentsTakeUpTo64Bits) {
  const RsaTestKey keys[] = {{rsa_prime(512, 0), rsa_prime(512, 1), 3},
                             {rsa_prime(512, 1), rsa_prime(512, 0), kLargestExponent},
                             {rsa_prime(300, 0), rsa_prime(500, 1), 17},
                             {rsa_prime(700, 0), rsa_prime(324, 1), 65537}};  // Too long a prime for n's size class.
  for (const RsaTestKey& key : keys) exercise(Keys(key), random_);
  EXPECT_TRUE(counted_.offloaded("rsa_private", kExercises * std::size(keys)));
  EXPECT_TRUE(counted_.offloaded("rsa_public", kExercises * std::size(keys)));
}

Owned<EVP_PKEY> generate(const char* type, int primes, const char* exponent) {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(convoy_library(), type, "provider=convoy"));
  EVP_PKEY_keygen_init(context.get());
  EVP_PKEY_CTX_set_rsa_keygen_bits(context.get(), 1024);
  EVP_PKEY_CTX_set_rsa_keygen_primes(context.get(), primes);
  EVP_PKEY_CTX_ctrl_str(context.get(), "rsa_keygen_pubexp", exponent);
  EVP_PKEY* key = nullptr;
  EXPECT_EQ(EVP_PKEY_keygen(context.get(), &key), 1) << take_errors();
  return Owned<EVP_PKEY>(key);
}

TEST_F(RsaKeys, AreGeneratedCheckedCopiedAndEncoded) {
  for (const char* type : {"RSA", "RSA-PSS"}) {
    const Owned<EVP_PKEY> key = generate(type, 2, "65537");
    EXPECT_STREQ(OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(key.get())), "convoy");
    const Owned<EVP_PKEY_CTX> checker(EVP_PKEY_CTX_new_from_pkey(convoy_library(), key.get(), nullptr));
    EXPECT_EQ(EVP_PKEY_check(checker.get()), 1);
    EXPECT_EQ(EVP_PKEY_eq(key.get(), Owned<EVP_PKEY>(EVP_PKEY_dup(key.get())).get()), 1);

    const Owned<BIO> der(BIO_new(BIO_s_mem()));
    ASSERT_EQ(i2d_PrivateKey_bio(der.get(), key.get()), 1);
    Keys keys(key.get());
    keys.ours = Owned<EVP_PKEY>(d2i_PrivateKey_ex_bio(der.get(), nullptr, convoy_library(), nullptr));
    ASSERT_TRUE(keys.ours);
    expect_cross_checks({{kSignMessage, keys, {"pss", "SHA256"}, data(5)}});
  }
  EXPECT_TRUE(counted_.offloaded("rsa_private", 2));
}

TEST_F(RsaKeys, PrivateOperationsAreForwardedWithoutTwoPrimesAndTheirRightCrtValues) {
  const RsaTestKey key = rsa_key(1024);
  Keys::Numbers wrong = Keys::numbers_of(key);
  wrong[OSSL_PKEY_PARAM_RSA_EXPONENT1] = key.dq.get();
  exercise(Keys(wrong), random_);
  exercise(Keys({{"n", key.n.get()}, {"e", key.e.get()}, {"d", key.d.get()}}), random_);
  exercise(Keys(generate("RSA", 3, "65537").get()), random_);
  expect_same_refusals({{kSign, Keys({{"n", key.n.get()}, {"e", key.e.get()}}), {}, data(20)}});
  EXPECT_TRUE(forwarded(counted_, "rsa_private", 3 * kExercises + 1));
  EXPECT_TRUE(counted_.offloaded("rsa_public", 3 * kExercises));
}

TEST_F(RsaKeys, AreForwardedWhenTooShortOrTooLongOrWithALongExponent) {
  for (const std::size_t bits : {640, 767}) exercise(Keys(rsa_key(bits)), random_);
  const Keys too_long(rsa_key(8200));
  const Answer signature = ask_convoy({kSign, too_long, {}, Data(20)});
  EXPECT_EQ(ask_convoy({kRecover, too_long, {}, signature.output}).output, Data(20));
  exercise(Keys(generate("RSA", 2, "0x10000000000000001").get()), random_);
  EXPECT_TRUE(forwarded(counted_, "rsa_private", 3 * kExercises + 1));
  EXPECT_TRUE(forwarded(counted_, "rsa_public", 3 * kExercises + 1));
}

TEST_F(RsaKeys, JobsAndThreadsWithMixedKeysEachGetTheirOwnAnswer) {
  const Keys keys[] = {keys_, Keys(rsa_key(1024, 3, 1)), Keys(rsa_key(800, 17)), Keys(rsa_key(1000, 257, 2))};
  Calls calls;
  for (std::size_t i = 0; i < 64; ++i) {
    const Keys& next = keys[i % std::size(keys)];
    calls.push_back({kSign, next, {}, data(36)});
    calls.push_back({kEncrypt, next, {"none"}, next.random_block(random_)});
  }
  const Answers by_jobs = expect_same_answers(calls);
  in_threads(calls.size(), [&](std::size_t i) { EXPECT_EQ(ask_convoy(calls[i]).output, by_jobs[i].output); });
  EXPECT_TRUE(counted_.offloaded("rsa_private", calls.size()));
  EXPECT_TRUE(counted_.offloaded("rsa_public", calls.size()));
  EXPECT_LT(counted_["rsa_private.batches"], calls.size());
}

}  // namespace
}  // namespace convoy::test
