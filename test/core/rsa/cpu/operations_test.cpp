// RSA on the CPU's lanes, for keys of every shape.
#include <openssl/rsa.h>

#include <cstdio>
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

using RsaLargePrivate = RsaPrivate;

class RsaPublic : public RsaCodeTest {
 protected:
  // The largest have no multiplier of their own, and would take long over the stand-in.
  static std::span<const std::size_t> sizes() {
    return std::span(rsa::kRsaClassBits).first(make == ifma_stand_in ? 4 : 6);
  }
};

TEST_F(RsaPublic, RaisesModuliOfAnyLengthToAnyExponentInOneBatch) {
  for (const std::size_t class_bits : sizes()) {
    std::list<Key> keys;
    Requests requests;
    for (const std::uint64_t e : std::initializer_list<std::uint64_t>{65537, 1, 3, 4, kLargestExponent}) {
      for (const std::size_t missing : {0, 1, 2, 3, 53, 64, 65, 255}) {
        const std::size_t bits = class_bits - missing;
        const Data n = as_modulus(random_data(random_, (bits + 7) / 8), bits);
        const Key& key = keys.emplace_back(n, missing % 2 == 1 && e != 65537 ? 17 : e);
        requests.add_public(key, missing == 1 ? key.number(-1) : key.extreme(random_));
      }
    }
    check(requests);
  }
}

TEST_F(RsaPublic, GetsExtremeModuliRight) {
  for (const std::size_t class_bits : sizes()) {
    const std::size_t bits = class_bits == 3072 ? 3001 : class_bits;
    std::list<Key> keys;
    Requests requests;
    for (int i = 0; i < 24; ++i) {
      const Data n = i < 2 ? Data((bits + 7) / 8, i == 0 ? 0 : 0xFF) : extreme_data(random_, (bits + 7) / 8);
      const Key& key = keys.emplace_back(as_modulus(n, bits), i < 12 ? 65537 : 3);
      for (const Data& x : {key.random(random_), key.extreme(random_), key.number(-1)}) requests.add_public(key, x);
    }
    check(requests);
  }
}

TEST_F(RsaPublic, GivesZeroRatherThanTheModulus) {
  const Owned<BIGNUM> root = rsa::rsa_sample_number(512, 7), n(BN_new());
  BN_sqr(n.get(), root.get(), Owned<BN_CTX>(BN_CTX_new()).get());
  Data modulus(128);
  BN_bn2bin(n.get(), modulus.data());
  const Key key(modulus, 65537);
  Requests requests;
  requests.add_public(key, key.number(root.get()));
  check(requests);
}

TEST_F(RsaPublic, MultipliesAndChecksAnyNumberOfFactorsInOneBatch) {
  for (const std::size_t class_bits : sizes().subspan(1)) {
    const Key whole(as_modulus(random_data(random_, class_bits / 8), class_bits), 65537);
    const Key odd(as_modulus(extreme_data(random_, class_bits / 8 - 5), class_bits - 43), 3);
    Requests products, checks;
    for (const std::size_t count : {1, 2, 9, 9, 3, 16, 1, 4, 257}) {
      const Key& key = count % 3 == 0 ? odd : whole;
      std::vector<Data> roots(count), powers(count);
      std::ranges::generate(roots, [&] { return count == 4 ? key.number(-1) : key.random(random_); });
      std::ranges::transform(roots, powers.begin(), [&](const Data& root) { return key.raised_to_e(root); });
      products.add_product(key, roots);
      checks.add_product_check(key, count == 2 || count == 3 ? key.random(random_) : key.product(roots), powers);
    }
    check(products);
    check(checks);

    for (const auto& [requests, operation] :
         {std::pair(&products, &rsa::multiply_factors), std::pair(&checks, &rsa::check_products)}) {
      for (const engine::Item& item : requests->items()) {
        std::ranges::fill(item.result, 0xEE);
        rsa::compute_in_words(*operation, item);
      }
      requests->expect_right_answers();
    }
  }
}

TEST_F(RsaLarge, PassesItsOwnTestForEveryWorkload) {
  for (const std::size_t bits : rsa::kRsaClassBits) {
    for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct, RsaKind::kProductCheck}) {
      const RsaWorkload* workload = RsaWorkload::of(kind, bits);
      if (!workload) continue;
      code().self_test(*workload);

      // A run of a multiplier's size goes to that one only if it is faster than each narrower one.
      const auto speeds = code().speeds(*workload);
      const auto is_no_faster = [](const auto& narrower, const auto& wider) {
        return wider.speed_up <= narrower.speed_up;
      };
      EXPECT_EQ(std::ranges::adjacent_find(speeds, is_no_faster), speeds.end());
      EXPECT_TRUE(bits > 4096 || speeds.front().requests == 1);
    }
  }
}

TEST_F(RsaPrivate, SignsWithMixedKeysOfEveryShape) {
  const RsaTestKey small = rsa_key(768, 3), whole = rsa_key(1024), long_e = rsa_key(1023, kLargestExponent);
  check_private({&small, &whole, &long_e});
}

TEST_F(RsaLargePrivate, SignsWithUnequalPrimesInEitherOrder) {
  const RsaTestKey short_p(rsa_prime(300, 0), rsa_prime(724, 1), kLargestExponent),
      short_q(rsa_prime(1024, 0), rsa_prime(256, 1), 65537);
  const RsaTestKey one_way(rsa_prime(1024, 0), rsa_prime(1024, 1), 65537);
  const RsaTestKey other_way(rsa_prime(1024, 1), rsa_prime(1024, 0), 65537);
  check_private({&short_p, &short_q, &one_way, &other_way});
}

TEST_F(RsaLarge, SignsAtOddSizes) {
  for (const std::size_t bits : {2047, 2049, 3073, 4097}) {
    const RsaTestKey numbers = rsa_key(bits, bits > 4096 ? 3 : 65537);
    const Key key(numbers);
    Requests requests;
    requests.add_private(key, key.extreme(random_));
    requests.add_private(key, key.number(numbers.q.get()));
    EXPECT_EQ(run(requests), 0);
    requests.expect_right_answers();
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
TEST_F(RsaLargePrivate, SignsWithExtremePrimes) {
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
  const Key first(rsa_key(1024)), second(rsa_key(1023, 3));
  for (std::size_t size = 1; size < 10; ++size) {
    Requests requests;
    for (std::size_t i = 0; i < size; ++i) {
      const Key& key = random_() % 2 == 0 ? first : second;
      requests.add_private(key, key.random(random_));
    }
    EXPECT_EQ(run(requests), 0);
    requests.expect_right_answers();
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

// A round has a batch of private requests for each size, and 16 of public ones. A batch has 1 to 11 requests, so each
// multiplier gets some. CONVOY_TEST_ROUNDS asks for more than the usual 4 rounds, and CONVOY_TEST_SEED for others.
TEST_F(RsaLarge, AgreesWithTheDefaultProvider) {
  random_.seed(std::stoull(variable_or("CONVOY_TEST_SEED", "1")));
  std::size_t compared[2] = {};
  for (const std::size_t bits : {1024, 2048, 3072, 4096}) {
    const RsaTestKey numbers[] = {rsa_key(bits), rsa_key(bits - 1, 17), rsa_key(bits, 65537, 1)};
    const Key keys[] = {Key(numbers[0]), Key(numbers[1]), Key(numbers[2])};
    std::vector<Owned<EVP_PKEY>> pkeys;
    for (const RsaTestKey& each : numbers) pkeys.push_back(rsa_pkey(each, nullptr));

    for (int batch = 0; batch < 17 * std::stoi(variable_or("CONVOY_TEST_ROUNDS", "4")); ++batch) {
      const RsaKind kind = batch % 17 == 0 ? RsaKind::kPrivate : RsaKind::kPublic;
      engine::RequestBuffer requests;
      std::vector<Data> expected(1 + random_() % 11);
      for (Data& answer : expected) {
        const std::size_t chosen = random_() % std::size(keys);
        const Key& key = keys[chosen];
        const Data x = random_() % 2 == 0 ? key.random(random_) : key.extreme(random_);
        kind == RsaKind::kPrivate ? rsa::add_rsa_private(requests, key.offloaded(), x, random_data(random_, x.size()))
                                  : rsa::add_rsa_public(requests, key.offloaded(), x);
        answer = default_providers_answer(pkeys[chosen].get(), kind, x);
      }
      ASSERT_EQ(requests.size(), expected.size());
      std::vector<engine::Item> items(expected.size());
      for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
      code().run(*RsaWorkload::of(kind, bits), items);
      for (std::size_t i = 0; i < items.size(); ++i) {
        Data answer(expected[i].size());
        rsa::read_rsa_result(items[i], answer);
        ASSERT_EQ(answer, expected[i]) << bits << " bits, batch " << batch << ", request " << i;
      }
      compared[kind == RsaKind::kPrivate] += items.size();
    }
  }
  std::printf("Compared %zu public and %zu private results\n", compared[0], compared[1]);
}

}  // namespace
}  // namespace convoy::test
