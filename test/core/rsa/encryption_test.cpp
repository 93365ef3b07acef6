// RSA encryption through EVP, held to the default provider's answers.
#include <set>

#include "test/core/rsa/calls.h"
#include "test/core/rsa/oaep_blocks.h"

namespace convoy::test {
namespace {

using enum Action;
using RsaEncryption = RsaTest;

TEST_F(RsaEncryption, OaepCrossChecksWithEveryDigestLabelAndLength) {
  Calls calls;
  for (const std::size_t size : {0, 1, 31, 32, 85, 86}) calls.push_back({kEncrypt, keys_, {"oaep"}, data(size)});
  calls.insert(calls.end(), {{kEncrypt, keys_, {"oaep", "SHA256"}, data(62)},
                             {kEncrypt, keys_, {"oaep", "SHA256", "SHA1"}, Data(40, 0)},
                             {kEncrypt, keys_, {"oaep", "SHA1", "SHA512"}, Data(40, 1)},
                             {kEncrypt, keys_, {"oaep", "SHA384", nullptr, nullptr, "a label"}, data(30)},
                             {kEncrypt, keys_, {"oaep", "SHA3-224", "SM3", nullptr, std::string(999, 0)}, data(7)}});
  expect_cross_checks(calls);
  EXPECT_TRUE(counted_.offloaded("rsa_public", calls.size()));
  EXPECT_TRUE(counted_.offloaded("rsa_private", calls.size()));
}

TEST_F(RsaEncryption, EveryFaultInOaepGetsTheOneError) {
  const Scheme scheme = {"oaep", "SHA256"};
  const Data message = data(20);
  Calls calls;
  for (const Data& block : bad_oaep_blocks(128, message)) calls.push_back({kDecrypt, keys_, scheme, keys_.to_e(block)});
  const Data good = keys_.to_e(good_oaep_block(128, message));
  calls.push_back({kDecrypt, keys_, {"oaep", "SHA256", nullptr, nullptr, "another label"}, good});
  calls.push_back({kDecrypt, keys_, {"oaep", "SHA256", "SHA1"}, good});
  expect_same_refusals(calls);
  EXPECT_EQ(ask_convoy({kDecrypt, keys_, scheme, good}).output, message);
  EXPECT_TRUE(counted_.offloaded("rsa_private", calls.size() + 1));
}

// The default provider would stop at a zero in the filler, and so give another message.
TEST_F(RsaEncryption, Pkcs1EncryptionIsOffloadedAndRandomisedButItsDecryptionIsForwarded) {
  Calls calls(40, {kEncrypt, keys_, {}, data(1)});
  calls.push_back({kEncrypt, keys_, {"pkcs1"}, {}});
  calls.push_back({kEncrypt, keys_, {"pkcs1"}, data(117)});
  expect_cross_checks(calls);
  std::set<Data> ciphertexts;
  for (const Answer& answer : ask_convoy(calls)) ciphertexts.insert(answer.output);
  EXPECT_EQ(ciphertexts.size(), calls.size());
  expect_same_answers({{kDecrypt, keys_, {"pkcs1"}, keys_.random_block(random_)}});
  EXPECT_TRUE(counted_.offloaded("rsa_public", 2 * calls.size()));
  EXPECT_TRUE(forwarded(counted_, "rsa_private", calls.size() + 1));
}

TEST_F(RsaEncryption, MalformedCallsGetTheDefaultProvidersRefusal) {
  const Data ciphertext = ask_default({kEncrypt, keys_, {"oaep"}, data(5)}).output;
  const Calls encryptions = {{kEncrypt, keys_, {"oaep"}, data(87)},
                             {kEncrypt, keys_, {"oaep", "SHA512"}, {}},
                             {kEncrypt, keys_, {"pkcs1"}, data(118)},
                             {kEncrypt, keys_, {"none"}, data(127)},
                             {kEncrypt, keys_, {"none"}, keys_.near_modulus(0)}};
  const Calls decryptions = {{kDecrypt, keys_, {"oaep"}, ciphertext, {}, 127},
                             {kDecrypt, keys_, {"oaep", "SHA512"}, ciphertext},
                             {kDecrypt, keys_, {"oaep"}, data(127)},
                             {kDecrypt, keys_, {"oaep"}, data(129)},
                             {kDecrypt, keys_, {"oaep"}, keys_.near_modulus(0)},
                             {kDecrypt, keys_, {"none"}, keys_.near_modulus(1)}};
  expect_same_refusals(encryptions);
  expect_same_refusals(decryptions);
  // Versions differ on these two.
  expect_same_answers({{kEncrypt, keys_, {"none"}, ciphertext, {}, 127}, {kDecrypt, keys_, {"none"}, data(127)}});
  EXPECT_TRUE(forwarded(counted_, "rsa_public", encryptions.size() + 1));
  EXPECT_TRUE(forwarded(counted_, "rsa_private", decryptions.size() + 1));
}

TEST_F(RsaEncryption, ContextFollowsItsParametersAndACopyKeepsItsOwn) {
  const Data message = data(9);
  const auto encrypts_as = [&](const Owned<EVP_PKEY_CTX>& context, const Scheme& scheme) {
    Data in_place = message;
    std::size_t size = 0;
    EXPECT_EQ(EVP_PKEY_encrypt(context.get(), nullptr, &size, message.data(), message.size()), 1);
    in_place.resize(size);
    EXPECT_EQ(EVP_PKEY_encrypt(context.get(), in_place.data(), &size, in_place.data(), message.size()), 1);
    return ask_default({kDecrypt, keys_, scheme, in_place}).output == message;
  };
  const Scheme first = {"oaep", "SHA256"};
  const Scheme second = {"oaep", "SHA1", nullptr, nullptr, "label"};
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(convoy_library(), keys_.ours.get(), nullptr));
  ASSERT_TRUE(EVP_PKEY_encrypt_init(context.get()) == 1 && apply(context.get(), first));
  EXPECT_TRUE(encrypts_as(context, first));
  const Owned<EVP_PKEY_CTX> copy(EVP_PKEY_CTX_dup(context.get()));
  ASSERT_TRUE(apply(context.get(), second));
  EXPECT_TRUE(encrypts_as(context, second));
  EXPECT_TRUE(encrypts_as(copy, first));
  EXPECT_TRUE(counted_.offloaded("rsa_public", 3));
}

}  // namespace
}  // namespace convoy::test
