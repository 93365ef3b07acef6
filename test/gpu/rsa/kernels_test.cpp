// The RSA kernels against BIGNUM, on the route that CONVOY_BACKEND names.
#include <gtest/gtest.h>

#include <deque>
#include <thread>

#include "test/gpu/rsa/host_launch.h"
#include "test/gpu/rsa/rig.h"

namespace convoy::test {
namespace {

constexpr std::uint64_t kExponents[] = {65537, 3, 1, 2, 17, 0x100000001, std::uint64_t{1} << 63, kLargestExponent};

// Odd moduli that fill the class, or leave up to 255 bits of it empty: all ones, a power of two plus one, and others.
std::deque<Key> public_keys(std::size_t class_bits, Random& random) {
  std::deque<Key> keys;
  for (const std::uint64_t e : kExponents) {
    const std::size_t number = keys.size();
    const std::size_t size = class_bits / 8 - (number % 4 == 3 ? random() % 32 : 0);
    Data n = number < 2   ? Data(size, number ? 0 : 0xFF)
             : number < 6 ? extreme_data(random, size)
                          : random_data(random, size);
    n.front() |= number % 4 == 3 ? 0x01 : 0x80;
    n.back() |= 1;
    keys.emplace_back(n, e);
  }
  return keys;
}

void check_in_every_form(Requests& requests) {
  for (const Form form : Rig::forms(requests.workload().kind(), requests.workload().class_bits())) {
    for (const engine::Item& item : requests.items()) std::ranges::fill(item.result, 0xEE);
    Rig(form).check(requests);
  }
}

class RsaClass : public testing::TestWithParam<std::size_t> {
 protected:
  const std::size_t bits_ = GetParam();
  Random random_{bits_};
  Requests requests_;
};

TEST_P(RsaClass, PublicOperationsMixKeysExponentsAndExtremeOperands) {
  const std::deque<Key> keys = public_keys(bits_, random_);
  for (const long small : {0, 1, -1}) {
    for (const Key& key : keys) requests_.add_public(key, key.number(small));
  }
  for (std::size_t round = 0; round < 8192 / bits_; ++round) {
    for (const Key& key : keys) requests_.add_public(key, key.divided_by_r(key.extreme(random_)));
  }
  requests_.add_public(keys.back(), keys.back().random(random_));
  check_in_every_form(requests_);
}

TEST_P(RsaClass, PrivateOperationsAreRightAtTheTopOfTheClassAndJustAboveTheLast) {
  const auto below = std::ranges::find(rsa::kRsaClassBits, bits_);
  const Key full(rsa_key(bits_));
  const Key sparse(rsa_key(bits_ == 1024 ? 768 : bits_ == 8192 ? 8191 : below[-1] + 1, 3));
  requests_.add_private(full, full.random(random_));
  requests_.add_private(sparse, sparse.extreme(random_));
  check_in_every_form(requests_);
}

INSTANTIATE_TEST_SUITE_P(Small, RsaClass, testing::Values(1024, 2048, 3072, 4096), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Large, RsaClass, testing::Values(6144, 8192), testing::PrintToStringParamName());

class RsaProduct : public RsaClass {};

TEST_P(RsaProduct, MixesKeysAndCountsOfFactors) {
  const std::deque<Key> keys = public_keys(bits_, random_);
  for (const Key& key : keys) {
    std::vector<Data> factors(&key == &keys[5] ? rsa::kRsaMaxFactors : 1 + random_() % 9);
    for (Data& factor : factors) factor = factors.size() > 9 ? key.random(random_) : key.extreme(random_);
    requests_.add_product(key, factors);
  }
  const Key& key = keys[0];
  requests_.add_product(key, {key.number(-1)});
  requests_.add_product(key, {key.number(-1), key.number(-1)});
  requests_.add_product(key, {key.number(3), key.number(0L)});
  requests_.add_product(key, {key.number(3), Data(bits_ / 8, 0x55)});  // n itself, which must come out as 0.
  check_in_every_form(requests_);
}

// The last multiplication of a product of two takes the first factor's Montgomery form and the second factor as they
// are. So its operands, or its result, can be chosen to need carries that random numbers would never make.
TEST_P(RsaProduct, CarriesRippleThroughExtremeOperandsAndResults) {
  const std::deque<Key> keys = public_keys(bits_, random_);
  for (const Key& key : keys) {
    const Data r_inverse = key.divided_by_r(key.number(1));
    const Data divisor = key.random(random_);
    const Data inverse = key.inverse(divisor);
    for (std::size_t round = 0; round < 65536 / bits_; ++round) {
      requests_.add_product(key, {key.product({key.extreme(random_), r_inverse}), key.extreme(random_)});
      requests_.add_product(key, {divisor, key.product({key.extreme(random_), inverse})});
    }
  }
  check_in_every_form(requests_);
}

TEST_P(RsaProduct, CheckAcceptsOnlyTheRootOfTheWholeProduct) {
  const std::deque<Key> keys = public_keys(bits_, random_);
  for (const Key& key : std::initializer_list<std::reference_wrapper<const Key>>{keys[0], keys[3], keys[4]}) {
    std::vector<Data> roots(2 + random_() % 5);
    std::vector<Data> factors;
    factors.reserve(roots.size());
    for (Data& root : roots) factors.push_back(key.raised_to_e(root = key.random(random_)));
    const Data signature = key.product(roots);
    requests_.add_product_check(key, signature, factors);
    requests_.add_product_check(key, signature, {factors.begin() + 1, factors.end()});
    for (const std::size_t byte : {std::size_t{1}, signature.size() / 2, signature.size() - 1}) {
      Data near = key.product(factors);
      near[byte] &= static_cast<std::uint8_t>(near[byte] - 1);
      requests_.add_product_check(key, signature, {near});
    }
  }
  check_in_every_form(requests_);
  const std::vector<engine::Item> items = requests_.items();
  EXPECT_TRUE(rsa::rsa_product_matched(items[0]));
  EXPECT_FALSE(rsa::rsa_product_matched(items[1]));
}

INSTANTIATE_TEST_SUITE_P(Small, RsaProduct, testing::Values(2048, 3072), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Large, RsaProduct, testing::Values(4096, 6144, 8192), testing::PrintToStringParamName());

// The nearest prime below 2^512, or above 2^511, that suits e = 65537.
Owned<BIGNUM> extreme_prime(bool is_full) {
  Owned<BIGNUM> prime(BN_new());
  BN_set_bit(prime.get(), is_full ? 512 : 511);
  do {
    is_full ? BN_sub_word(prime.get(), 1) : BN_add_word(prime.get(), 1);
  } while (BN_mod_word(prime.get(), 65537) == 1 || BN_check_prime(prime.get(), nullptr, nullptr) != 1);
  return prime;
}

TEST(RsaPrivate, IsRightForSpecialOperandsAndPrimesOfEveryShape) {
  std::deque<RsaTestKey> numbers;
  numbers.emplace_back(rsa_prime(512, 0), rsa_prime(512, 1), 3);
  numbers.emplace_back(rsa_prime(512, 1), rsa_prime(512, 0), kLargestExponent);
  numbers.emplace_back(rsa_prime(257, 0), rsa_prime(512, 0), 65537);
  numbers.emplace_back(rsa_prime(511, 0), rsa_prime(258, 0), 17);
  numbers.emplace_back(extreme_prime(true), extreme_prime(false), 65537);
  const std::deque<Key> keys(numbers.begin(), numbers.end());

  Random random;
  Requests requests;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Key& key = keys[i];
    for (const long small : {0, 1, -1}) requests.add_private(key, key.number(small));
    requests.add_private(key, key.number(numbers[i].p.get()));
    requests.add_private(key, key.product({key.number(numbers[i].q.get()), key.random(random)}));
    requests.add_private(key, key.extreme(random), Data(key.offloaded()->bytes(), 0xFF));
    requests.add_private(key, key.raised_to_e(key.extreme(random)), key.number(1));
  }
  check_in_every_form(requests);
}

TEST(RsaPrivate, UnequalPrimesRunInALargerClass) {
  const Key key(RsaTestKey(rsa_prime(300, 0), rsa_prime(700, 0), 65537));
  Random random;
  Requests requests;
  requests.add_private(key, key.random(random));
  EXPECT_EQ(requests.workload().class_bits(), 2048);
  check_in_every_form(requests);
}

std::vector<bool> declined_in(Requests& requests) {
  Rig rig;
  std::vector<engine::Item> items = requests.items();
  rig.program().run(requests.workload(), items, rig.channel());
  std::vector<bool> declined;
  for (const engine::Item& item : items) {
    declined.push_back(item.declined);
    EXPECT_EQ(item.declined, std::ranges::all_of(item.result, [](std::uint8_t byte) { return byte == 0xEE; }));
  }
  return declined;
}

TEST(RsaFalsePrime, CostsOnlyItsOwnRequestsAndTheKeyIsNotTakenAgain) {
  const Key good(rsa_key(1024));
  std::deque<Key> bad;
  Random random;
  Requests requests;
  requests.add_private(good, good.random(random));
  while (bad.size() < 5) {
    const Key& key = bad.emplace_back(key_with_a_false_prime());
    requests.add_private(key, key.random(random));
  }
  requests.add_private(good, good.random(random));
  EXPECT_EQ(declined_in(requests), (std::vector{false, true, true, true, true, true, false}));

  const auto is_taken = [&](const Key& key) {
    engine::RequestBuffer another;
    return rsa::add_rsa_private(another, key.offloaded(), key.number(2), key.random(random));
  };
  EXPECT_TRUE(is_taken(good));
  EXPECT_FALSE(is_taken(bad[0]));
  EXPECT_FALSE(is_taken(bad[3]));
  EXPECT_TRUE(is_taken(bad[4]));  // Not yet examined.
}

// 2^509 - 1 is composite, and passes Fermat's test for the base 2.
TEST(RsaFalsePrime, IsFoundThroughWhicheverOperandItSpoils) {
  for (const auto& [input, blinding] : {std::pair(3L, 2L), std::pair(2L, 3L)}) {
    Owned<BIGNUM> pseudoprime(BN_new());
    BN_set_bit(pseudoprime.get(), 509);
    BN_sub_word(pseudoprime.get(), 1);
    const Key key(RsaTestKey(rsa_prime(512, 0), std::move(pseudoprime), 65537));
    Requests requests;
    requests.add_private(key, key.number(2), key.number(4));
    requests.add_private(key, key.number(input), key.number(blinding));
    EXPECT_EQ(declined_in(requests), (std::vector{false, true}));
  }
}

TEST(RsaFalsePrime, DoesNotExcuseAFailureUnderAGoodKey) {
  const Key good(rsa_key(1024));
  const Key bad(key_with_a_false_prime());
  Random random;
  Requests requests;
  requests.add_private(bad, bad.random(random));
  requests.add_private(good, good.random(random));
  requests.add_private(good, good.random(random), good.number(0L));
  EXPECT_THROW(Rig().run(requests), std::runtime_error);
  requests.expect_no_answers();
  EXPECT_FALSE(good.offloaded()->has_false_prime());
}

// This also shows that the blinding value is used.
TEST(RsaPrivate, ABlindingValueThatAPrimeDividesYieldsNoAnswer) {
  const RsaTestKey numbers = rsa_key(1024);
  const Key key(numbers);
  for (const Data& blinding : {key.number(0L), key.number(numbers.p.get()), key.number(numbers.q.get())}) {
    Requests requests;
    requests.add_private(key, key.number(2), blinding);
    EXPECT_THROW(Rig().run(requests), std::runtime_error);
    requests.expect_no_answers();
  }
}

TEST(RsaKeyCache, ConcurrentBatchesAreRightWhileKeysComeAndGo) {
  std::deque<Key> lasting;
  for (std::uint32_t variant = 0; variant < 4; ++variant) lasting.emplace_back(rsa_key(768, 3, variant));
  Rig rig(Form::kNarrow, 3);
  const auto work = [&](std::uint32_t seed) {
    Random random(seed);
    const auto channel = rig.make_channel();
    for (int round = 0; round < 5; ++round) {
      {
        const Key passing(rsa_key(768, 17, seed));
        Requests requests;
        for (const Key* key :
             std::initializer_list<const Key*>{&lasting[random() % 4], &passing, &lasting[random() % 4]}) {
          requests.add_private(*key, key->random(random));
        }
        rig.check(requests, channel.get());
      }
      if (round % 2) rig.program().forget_dead_keys(*channel);
    }
  };
  const std::jthread first(work, 0);
  const std::jthread second(work, 1);
  work(2);
}

Requests one_request(RsaKind kind, const Key& key, Random& random) {
  const Data x = key.random(random);
  Requests requests;
  if (kind == RsaKind::kPublic) requests.add_public(key, x);
  if (kind == RsaKind::kPrivate) requests.add_private(key, x, key.random(random));
  if (kind == RsaKind::kProduct) requests.add_product(key, {x, x});
  return requests;
}

// Apart from the public key, any word of the stack that differs between two runs is a leftover. The few that remain
// are the checksum and registers that the compiler has spilt; half of a number would be 32.
TEST(RsaOneThreadForm, LeavesNoNumberInItsPrivateMemory) {
  Random random;
  const Key keys[] = {Key(rsa_key(kHostKernelBits)), Key(rsa_key(kHostKernelBits, 65537, 1))};
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct}) {
    const auto stack_after = [&](const Key& key) {
      Requests requests = one_request(kind, key, random);
      HostLaunch launch(requests.workload(), requests.items()[0]);
      std::vector<std::uint32_t> stack = launch.run_and_keep_stack();
      launch.deliver();
      requests.expect_right_answers();
      const rsa::RsaKey::Modulus& modulus = key.offloaded()->modulus();
      for (const auto* number : {&modulus.n, &modulus.r_squared}) {
        for (const std::uint32_t public_limb : *number) std::ranges::replace(stack, public_limb, 0U);
      }
      return stack;
    };
    const std::vector<std::uint32_t> first = stack_after(keys[0]);
    const std::vector<std::uint32_t> second = stack_after(keys[1]);
    std::size_t leftovers = 0;
    for (std::size_t i = 0; i < first.size(); ++i) leftovers += first[i] != second[i];
    EXPECT_LT(leftovers, 24);
  }
}

TEST(RsaWorkGroupForm, LeavesNothingInLocalMemory) {
  Random random;
  const Key key(rsa_key(3072));
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct}) {
    Requests requests = one_request(kind, key, random);
    HostLaunch launch(requests.workload(), requests.items()[0]);
    const std::vector<std::uint32_t> local_memory = launch.run_in_group();
    launch.deliver();
    requests.expect_right_answers();
    EXPECT_EQ(local_memory, std::vector<std::uint32_t>(local_memory.size()));
  }
}

// These are small enough for Oclgrind. The teams of a work-group differ in their exponents and counts of factors.
TEST(RsaSmallest, PublicKindsAreRight) {
  Random random;
  const std::deque<Key> keys = public_keys(2048, random);
  Requests powers, products, checks;
  for (const std::size_t number : {1, 4}) {
    const Key& key = keys[number];
    const Data x = key.random(random);
    powers.add_public(key, x);
    products.add_product(key, std::vector(number, x));
    checks.add_product_check(key, x, {key.raised_to_e(x)});
  }
  for (Requests* requests : {&powers, &products, &checks}) Rig().check(*requests);
}

TEST(RsaSmallest, PrivateOperationIsRight) {
  Random random;
  const Key key(rsa_key(768, 3));
  Requests requests = one_request(RsaKind::kPrivate, key, random);
  Rig().check(requests);
}

TEST(RsaProgram, GivesTheKnownAnswersOfEveryKind) {
  Rig rig(Form::kWide);
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct, RsaKind::kProductCheck}) {
    const rsa::RsaWorkload& workload = *rsa::RsaWorkload::of(kind, 2048);
    rig.program().prepare(workload, rig.channel());
    engine::RequestBuffer requests;
    for (std::size_t i = 0; i < workload.known_answer_count(); ++i) workload.add_known_request(i, requests);
    std::vector<engine::Item> items(requests.size());
    for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
    rig.program().run(workload, items, rig.channel());
    for (std::size_t i = 0; i < items.size(); ++i) EXPECT_TRUE(workload.is_known_answer(i, items[i]));
  }
}

}  // namespace
}  // namespace convoy::test
