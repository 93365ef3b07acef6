// RSA on the CPU's lanes, for keys of every shape.
#include <openssl/rsa.h>

#include <cstdlib>
#include <list>

#include "test/core/rsa/cpu/fixture.h"

namespace convoy::test {
namespace {

using rsa::RsaWorkload;

class RsaPrivate : public RsaCodeTest {
 protected:
  // The keys must be of one class. Their requests are interleaved.
  void check_private(const std::vector<const RsaTestKey*>& all) {
    std::list<Key> keys;
    Requests requests;
    for (const RsaTestKey* numbers : all) {
      const Key& key = keys.emplace_back(*numbers);
      for (const long small : {0, 1, -1}) requests.add_private(key, key.number(small));
      requests.add_private(key, key.number(numbers->p.get()));
      requests.add_private(key, key.extreme(random_), Data(key.offloaded()->bytes(), 0xFF));
    }
    for (const Key& key : keys) requests.add_private(key, key.raised_to_e(key.extreme(random_)));
    check(requests);
  }
};

TEST_F(RsaCodeTest, PassesItsOwnTestForAllThatItOffers) {
  for (const std::size_t bits : rsa::kRsaClassBits) {
    for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate}) {
      const RsaWorkload& workload = *RsaWorkload::of(kind, bits);
      if (code().takes(workload)) code().self_test(workload);
    }
  }
  EXPECT_TRUE(code().takes(*RsaWorkload::of(RsaKind::kPrivate, 2048)));
  EXPECT_FALSE(code().takes(*RsaWorkload::of(RsaKind::kProduct, 2048)));
}

TEST_F(RsaPrivate, SignsWithMixedKeysOfEveryShape) {
  const RsaTestKey small = rsa_key(768, 3), whole = rsa_key(1024), long_e = rsa_key(1023, kLargestExponent);
  if (offers(RsaKind::kPrivate, 1024)) check_private({&small, &whole, &long_e});

  const RsaTestKey short_p(rsa_prime(300, 0), rsa_prime(724, 1), kLargestExponent),
      short_q(rsa_prime(1024, 0), rsa_prime(256, 1), 65537);
  const RsaTestKey one_way(rsa_prime(1024, 0), rsa_prime(1024, 1), 65537);
  const RsaTestKey other_way(rsa_prime(1024, 1), rsa_prime(1024, 0), 65537);
  check_private({&short_p, &short_q, &one_way, &other_way});
}

TEST_F(RsaPrivate, SignsAtOddSizes) {
  for (const std::size_t bits : {2047, 2049, 3073, 4097}) {
    const RsaTestKey numbers = rsa_key(bits, bits > 4096 ? 3 : 65537);
    const Key key(numbers);
    Requests requests;
    requests.add_private(key, key.extreme(random_));
    requests.add_private(key, key.number(numbers.q.get()));
    check(requests);
  }
}

TEST_F(RsaPrivate, DeclinesOnlyTheRequestWhoseKeyHasAFalsePrime) {
  const Key bad(RsaTestKey(std::move(key_with_a_false_prime().p), rsa_prime(1024, 1), 65537)), good(rsa_key(2048));
  Requests requests;
  for (const Key* key : {&good, &bad, &good}) requests.add_private(*key, key->random(random_));
  std::vector<engine::Item> items = requests.items();
  const Data untouched(items[1].result.begin(), items[1].result.end());
  code().run(requests.workload(), items);
  EXPECT_TRUE(!items[0].declined && items[1].declined && !items[2].declined);
  EXPECT_TRUE(std::ranges::equal(items[1].result, untouched));
}

// The primes are 2^1024 - 105 and 2^1023 + 1155, whose limbs are nearly all ones or all zeros.
TEST_F(RsaPrivate, SignsWithExtremePrimes) {
  const auto near_power_of_two = [](int exponent, int offset) {
    Owned<BIGNUM> prime(BN_new());
    BN_set_bit(prime.get(), exponent);
    offset < 0 ? BN_sub_word(prime.get(), -offset) : BN_add_word(prime.get(), offset);
    return prime;
  };
  const RsaTestKey both(near_power_of_two(1024, -105), near_power_of_two(1023, 1155), 65537);
  const RsaTestKey one(rsa_prime(1024, 0), near_power_of_two(1024, -105), 65537);
  check_private({&both, &one});
}

TEST_F(RsaPrivate, TakesBatchesOfEverySize) {
  const Key first(rsa_key(2048)), second(rsa_key(2048, 3, 1));
  code().run(*RsaWorkload::of(RsaKind::kPrivate, 2048), {});
  for (std::size_t size = 1; size < 10; ++size) {
    Requests requests;
    for (std::size_t i = 0; i < size; ++i) {
      const Key& key = random_() % 2 == 0 ? first : second;
      requests.add_private(key, key.random(random_));
    }
    check(requests);
  }
}

Data default_providers_answer(EVP_PKEY* key, RsaKind kind, const Data& input) {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, key, "provider=default"));
  const bool is_private = kind == RsaKind::kPrivate;
  Data output(input.size());
  std::size_t size = output.size();
  EXPECT_EQ((is_private ? EVP_PKEY_decrypt_init : EVP_PKEY_encrypt_init)(context.get()), 1);
  EXPECT_EQ(EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_NO_PADDING), 1);
  const auto transform = is_private ? EVP_PKEY_decrypt : EVP_PKEY_encrypt;
  EXPECT_EQ(transform(context.get(), output.data(), &size, input.data(), input.size()), 1);
  return output;
}

// CONVOY_TEST_ROUNDS asks for more than the usual 4 rounds, each of 7 requests for each size and kind.
TEST_F(RsaCodeTest, AgreesWithTheDefaultProvider) {
  const char* asked = std::getenv("CONVOY_TEST_ROUNDS");
  for (const std::size_t bits : {2048, 3072, 4096}) {
    const RsaTestKey numbers[] = {rsa_key(bits), rsa_key(bits - 1, 17), rsa_key(bits, 65537, 1)};
    const Key keys[] = {Key(numbers[0]), Key(numbers[1]), Key(numbers[2])};
    std::vector<Owned<EVP_PKEY>> pkeys;
    for (const RsaTestKey& each : numbers) pkeys.push_back(rsa_pkey(each, nullptr));

    for (int round = 0; round < 2 * (asked ? std::stoi(asked) : 4); ++round) {
      const RsaKind kind = round % 2 == 0 ? RsaKind::kPrivate : RsaKind::kPublic;
      if (!offers(kind, bits)) continue;
      Requests requests;
      std::vector<Data> expected;
      while (expected.size() < 7) {
        const std::size_t chosen = random_() % std::size(keys);
        const Key& key = keys[chosen];
        const Data x = random_() % 2 == 0 ? key.random(random_) : key.extreme(random_);
        kind == RsaKind::kPrivate ? requests.add_private(key, x) : requests.add_public(key, x);
        expected.push_back(default_providers_answer(pkeys[chosen].get(), kind, x));
      }
      ASSERT_EQ(run(requests), 0);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        Data answer(expected[i].size());
        rsa::read_rsa_result(requests.items()[i], answer);
        ASSERT_EQ(answer, expected[i]) << bits << " bits, round " << round << ", request " << i;
      }
    }
  }
}

}  // namespace
}  // namespace convoy::test
