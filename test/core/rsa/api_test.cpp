// The batch API for RSA.
#include <openssl/err.h>
#include <openssl/rsa.h>

#include <deque>

#include "convoy/convoy.h"
#include "test/core/rsa/calls.h"

namespace convoy::test {
namespace {

using enum Action;
using Statuses = std::vector<convoy_status>;

constexpr convoy_rsa_scheme kPkcs1 = {CONVOY_RSA_PKCS1, "SHA256"};

// Items, and the memory that they point to. Each is answered in place.
class Array {
 public:
  convoy_rsa_item& add(EVP_PKEY* key, Data input) {
    const std::size_t size = input.size();
    input.resize(std::max<std::size_t>(size, 256));
    Data& buffer = buffers_.emplace_back(std::move(input));
    return items_.emplace_back(convoy_rsa_item{key, buffer.data(), size, buffer.data(), buffer.size(), 999});
  }

  Statuses run(decltype(convoy_rsa_sign) function, const convoy_rsa_scheme& scheme) {
    Statuses results(items_.size());
    EXPECT_EQ(function(&scheme, items_.data(), items_.size(), results.data()), CONVOY_OK);
    EXPECT_EQ(take_errors(), "");
    return results;
  }

  Data output(std::size_t index) const {
    return {items_[index].output, items_[index].output + items_[index].output_size};
  }

 private:
  std::deque<Data> buffers_;
  std::vector<convoy_rsa_item> items_;
};

class RsaApi : public RsaTest {
 protected:
  // Keys of two size classes, which belong to Convoy and to the default provider by turns.
  const Keys& keys_of(std::size_t index) const { return mixed_[index % std::size(mixed_)]; }
  EVP_PKEY* key_of(std::size_t index) const {
    return (index % 2 ? keys_of(index).ours : keys_of(index).reference).get();
  }

  convoy_rsa_verify_item claim(EVP_PKEY* key, const Data& signature) const {
    return {key, digest_.data(), digest_.size(), signature.data(), signature.size()};
  }

  static Statuses verify(const convoy_rsa_scheme& scheme, const std::vector<convoy_rsa_verify_item>& items) {
    Statuses results(items.size());
    EXPECT_EQ(convoy_rsa_verify(&scheme, items.data(), items.size(), results.data()), CONVOY_OK);
    EXPECT_EQ(take_errors(), "");
    return results;
  }

  static constexpr std::size_t kCount = 12;
  const Keys mixed_[3] = {keys_, Keys(rsa_key(1025)), Keys(rsa_key(1000, 3, 1))};
  const Data digest_ = data(32);
};

TEST_F(RsaApi, SignsAndVerifiesWithAKeyForEachItemAndCountsEachOnce) {
  const std::pair<convoy_rsa_scheme, Scheme> schemes[] = {
      {kPkcs1, {"pkcs1", "SHA256"}},
      {{CONVOY_RSA_PKCS1}, {}},
      {{CONVOY_RSA_PSS, "SHA256", "SHA1", CONVOY_RSA_SALT_DIGEST}, {"pss", "SHA256", "SHA1", "32"}}};
  for (const auto& [scheme, same] : schemes) {
    Array array;
    for (std::size_t i = 0; i < kCount; ++i) array.add(key_of(i), digest_);
    EXPECT_EQ(array.run(convoy_rsa_sign, scheme), Statuses(kCount, CONVOY_OK));

    std::vector<Data> signatures(kCount);
    std::vector<convoy_rsa_verify_item> claims;
    Statuses expected;
    for (std::size_t i = 0; i < kCount; ++i) {
      EXPECT_EQ(ask_default({kVerify, keys_of(i), same, digest_, array.output(i)}).result, 1);
      signatures[i] = ask_default({kSign, keys_of(i), same, digest_}).output;
      signatures[i].back() ^= i % 5 == 0;
      claims.push_back(claim(key_of(i), signatures[i]));
      expected.push_back(i % 5 == 0 ? CONVOY_BAD_SIGNATURE : CONVOY_OK);
    }
    EXPECT_EQ(verify(scheme, claims), expected);
  }
  EXPECT_TRUE(counted_.offloaded("rsa_private", 3 * kCount));
  EXPECT_TRUE(counted_.offloaded("rsa_public", 3 * kCount));
}

TEST_F(RsaApi, EncryptsAndDecryptsWithAKeyForEachItem) {
  const std::uint8_t label[] = {'l', 'a'};
  const std::pair<convoy_rsa_scheme, Scheme> schemes[] = {
      {{CONVOY_RSA_OAEP, "SHA256", "SHA1", 0, label, 2}, {"oaep", "SHA256", "SHA1", nullptr, "la"}},
      {{CONVOY_RSA_NO_PADDING}, {"none"}},
      {{CONVOY_RSA_PKCS1}, {}}};
  for (const auto& [scheme, same] : schemes) {
    std::vector<Data> messages;
    Array plaintexts;
    Array ciphertexts;
    for (std::size_t i = 0; i < kCount; ++i) {
      messages.push_back(scheme.padding == CONVOY_RSA_NO_PADDING ? keys_of(i).random_block(random_) : data(i));
      plaintexts.add(key_of(i), messages[i]);
      ciphertexts.add(key_of(i), ask_default({kEncrypt, keys_of(i), same, messages[i]}).output);
    }
    const Counted counted;
    EXPECT_EQ(plaintexts.run(convoy_rsa_encrypt, scheme), Statuses(kCount, CONVOY_OK));
    EXPECT_EQ(ciphertexts.run(convoy_rsa_decrypt, scheme), Statuses(kCount, CONVOY_OK));
    for (std::size_t i = 0; i < kCount; ++i) {
      EXPECT_EQ(ask_default({kDecrypt, keys_of(i), same, plaintexts.output(i)}).output, messages[i]);
      EXPECT_EQ(ciphertexts.output(i), messages[i]);
    }
    EXPECT_TRUE(counted.offloaded("rsa_public", kCount));
    EXPECT_TRUE(scheme.padding == CONVOY_RSA_PKCS1 ? forwarded(counted, "rsa_private", kCount)
                                                   : counted.offloaded("rsa_private", kCount));
  }
}

TEST_F(RsaApi, ReassignedKeyIsNotMistakenForOneWhoseNumbersRunTheSame) {
  // The twin has the top three bytes of n at the bottom of its e, so n and e side by side make the same words.
  const RsaTestKey real = rsa_key(2048);
  const Owned<BIGNUM> twin_n(BN_dup(real.n.get())), twin_e(BN_new()), top(BN_new());
  ASSERT_TRUE(BN_set_bit(real.n.get(), 2024) && BN_set_bit(real.n.get(), 2023) && BN_set_bit(twin_n.get(), 2023));
  ASSERT_TRUE(BN_mask_bits(twin_n.get(), 2024) && BN_rshift(top.get(), real.n.get(), 2024));
  ASSERT_TRUE(BN_lshift(twin_e.get(), real.e.get(), 24) && BN_add(twin_e.get(), twin_e.get(), top.get()));

  const Owned<EVP_PKEY> key(EVP_PKEY_new());
  for (const auto& [n, e] : {std::pair(twin_n.get(), twin_e.get()), std::pair(real.n.get(), real.e.get()),
                             std::pair(twin_n.get(), twin_e.get())}) {
    RSA* const numbers = RSA_new();
    ASSERT_TRUE(RSA_set0_key(numbers, BN_dup(n), BN_dup(e), nullptr) && EVP_PKEY_assign_RSA(key.get(), numbers));
    Data block = data(BN_num_bytes(n));
    block[0] = 0;
    Data expected(block.size());
    ASSERT_GT(RSA_public_encrypt(BN_num_bytes(n), block.data(), expected.data(), numbers, RSA_NO_PADDING), 0);

    Array plaintexts;
    plaintexts.add(key.get(), block);
    const Counted counted;
    EXPECT_EQ(plaintexts.run(convoy_rsa_encrypt, {CONVOY_RSA_NO_PADDING}), Statuses{CONVOY_OK});
    EXPECT_EQ(plaintexts.output(0), expected);
    EXPECT_TRUE(counted.offloaded("rsa_public", 1));
  }
}

TEST_F(RsaApi, BadItemFailsAloneWithItsReason) {
  EVP_PKEY* key = keys_.ours.get();
  const auto public_key = copy_key(reference_library(), key, EVP_PKEY_PUBLIC_KEY);
  const Owned<EVP_PKEY> curve(EVP_PKEY_Q_keygen(convoy_library(), nullptr, "EC", "P-256"));
  const Keys pss_only(Keys::numbers_of(rsa_key(1024)), "RSA-PSS");

  Array signings;
  signings.add(nullptr, digest_);
  signings.add(key, digest_).input = nullptr;
  signings.add(key, data(31));
  signings.add(key, digest_).output_room = 127;
  for (EVP_PKEY* next : {public_key.get(), curve.get(), pss_only.ours.get(), key}) signings.add(next, digest_);
  EXPECT_EQ(signings.run(convoy_rsa_sign, kPkcs1),
            (Statuses{CONVOY_BAD_ARGUMENT, CONVOY_BAD_ARGUMENT, CONVOY_BAD_ARGUMENT, CONVOY_SHORT_BUFFER,
                      CONVOY_BAD_KEY, CONVOY_BAD_KEY, CONVOY_BAD_KEY, CONVOY_OK}));
  EXPECT_EQ(signings.output(3), Data());
  EXPECT_EQ(counted_["rsa_private.cpu"], route() == "cpu" ? 8U : 7U);

  const Data signature = signings.output(7);
  const Data too_short = data(127);
  const Data too_large = keys_.near_modulus(0);
  EXPECT_EQ(verify(kPkcs1, {claim(nullptr, signature), claim(curve.get(), signature),
                            claim(pss_only.reference.get(), signature), claim(key, too_short), claim(key, too_large),
                            claim(public_key.get(), signature)}),
            (Statuses{CONVOY_BAD_ARGUMENT, CONVOY_BAD_KEY, CONVOY_BAD_KEY, CONVOY_MALFORMED, CONVOY_BAD_SIGNATURE,
                      CONVOY_OK}));
  EXPECT_EQ(counted_["rsa_public.cpu"], route() == "cpu" ? 6U : 5U);

  const convoy_rsa_scheme oaep = {CONVOY_RSA_OAEP, "SHA1"};
  Array plaintexts;
  for (const std::size_t size : {87, 86}) plaintexts.add(key, data(size));
  EXPECT_EQ(plaintexts.run(convoy_rsa_encrypt, oaep), (Statuses{CONVOY_BAD_ARGUMENT, CONVOY_OK}));
  Array ciphertexts;
  for (const Data& input : {too_short, too_large, signature, plaintexts.output(1)}) ciphertexts.add(key, input);
  EXPECT_EQ(ciphertexts.run(convoy_rsa_decrypt, oaep),
            (Statuses{CONVOY_MALFORMED, CONVOY_DECRYPTION_FAILED, CONVOY_DECRYPTION_FAILED, CONVOY_OK}));
}

TEST_F(RsaApi, DeviceNeverDoesWhatTheDefaultProviderRefuses) {
  const Keys restricted(Keys::numbers_of(rsa_key(1024)), "RSA-PSS", {{"digest", "SHA256"}, {"saltlen", "24"}});
  const auto sign = [&](const Keys& keys, const convoy_rsa_scheme& scheme) {
    Array array;
    array.add(keys.reference.get(), digest_);
    return array.run(convoy_rsa_sign, scheme)[0];
  };
  EXPECT_EQ(sign(restricted, {CONVOY_RSA_PSS, "SHA256", "SHA1", 24}), CONVOY_OK);
  EXPECT_TRUE(counted_.offloaded("rsa_private", 1));
  EXPECT_EQ(sign(restricted, {CONVOY_RSA_PSS, "SHA256", "SHA1", 23}), CONVOY_BAD_KEY);
  EXPECT_EQ(sign(restricted, {CONVOY_RSA_PSS, "SHA256", nullptr, 24}), CONVOY_BAD_KEY);
  EXPECT_EQ(sign(keys_, {CONVOY_RSA_PSS, "BLAKE2S-256"}), CONVOY_BAD_KEY);
}

TEST_F(RsaApi, BadSchemeFailsTheCallAndNoResultReadsAsValid) {
  const std::uint8_t label = 0;
  const convoy_rsa_verify_item item = claim(keys_.ours.get(), digest_);
  convoy_status result = CONVOY_OK;
  for (const convoy_rsa_scheme& scheme : std::initializer_list<convoy_rsa_scheme>{
           {},
           {CONVOY_RSA_OAEP, "SHA256"},
           {CONVOY_RSA_PSS},
           {CONVOY_RSA_PSS, "no such digest"},
           {CONVOY_RSA_PSS, "SHA256", ""},
           {CONVOY_RSA_PSS, "SHA256", nullptr, -4},
           {CONVOY_RSA_PKCS1, "SHA256", nullptr, 0, &label, 1},
           {CONVOY_RSA_NO_PADDING, "SHA256"},
       }) {
    EXPECT_EQ(convoy_rsa_verify(&scheme, &item, 1, &result), CONVOY_BAD_ARGUMENT);
    EXPECT_EQ(std::exchange(result, CONVOY_OK), CONVOY_NOT_DONE);
  }
  EXPECT_EQ(convoy_rsa_verify(nullptr, &item, 1, &result), CONVOY_BAD_ARGUMENT);
  EXPECT_EQ(convoy_rsa_encrypt(&kPkcs1, nullptr, 0, nullptr), CONVOY_BAD_ARGUMENT);
  EXPECT_EQ(convoy_rsa_sign(&kPkcs1, nullptr, 0, nullptr), CONVOY_OK);
  EXPECT_EQ(counted_.describe(), " nothing");
}

// Most items are refused without arithmetic, to keep this quick.
TEST_F(RsaApi, ArrayWithMoreItemsAndKeysThanOneStretchHoldsIsAnsweredInFull) {
  const Data signature = ask_default({kSign, keys_, {"pkcs1", "SHA256"}, digest_}).output;
  std::vector<Owned<EVP_PKEY>> blank_keys(5000);
  std::vector<convoy_rsa_verify_item> claims(300'000, claim(nullptr, signature));
  Statuses expected(claims.size(), CONVOY_BAD_ARGUMENT);
  for (std::size_t i = 0; i < blank_keys.size(); ++i) {
    blank_keys[i].reset(claims[i].key = EVP_PKEY_new());
    expected[i] = CONVOY_BAD_KEY;
  }
  for (std::size_t i = 0; i < claims.size(); i += 3000) {
    claims[i].key = keys_.ours.get();
    expected[i] = CONVOY_OK;
  }
  EXPECT_TRUE(verify(kPkcs1, claims) == expected);
  EXPECT_EQ(counted_["rsa_public.cpu"], claims.size() - (route() == "cpu" ? 0 : 100));
}

}  // namespace
}  // namespace convoy::test
