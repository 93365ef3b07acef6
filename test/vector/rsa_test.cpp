// RSA on the lanes, for keys of every shape.
#include <list>

#include "batch/self_test.h"
#include "test/vector/lanes_fixture.h"

namespace convoy::test {
namespace {

using workloads::RsaWorkload;

class RsaLanes : public Lanes {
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

  // As much of the stack as lies below the caller's frame and could have been used.
  [[gnu::noinline, gnu::no_sanitize_address]] static void copy_dead_stack(std::vector<std::uint64_t>& copy) {
    const volatile std::uint64_t* word = static_cast<std::uint64_t*>(__builtin_frame_address(0)) - 64;
    for (std::uint64_t *out = copy.data(), *end = out + copy.size(); out < end; ++out) *out = *--word;
  }
};

TEST_F(RsaLanes, PassTheKnownAnswersOfAllThatTheyOffer) {
  for (const std::size_t bits : workloads::kRsaClassBits) {
    for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate}) {
      const RsaWorkload& workload = *RsaWorkload::of(kind, bits);
      const std::size_t capacity = device_->capacity(workload);
      ASSERT_EQ(capacity > 0, kind == RsaKind::kPrivate || bits <= 4096) << workload.traits().name;
      if (capacity > 0) batch::self_test(device_->traits(), *stream_, workload, capacity);
    }
  }
  EXPECT_EQ(device_->capacity(*RsaWorkload::of(RsaKind::kProduct, 2048)), 0U);
}

// Makes the bytes an odd number of exactly this many bits.
Data as_modulus(Data n, std::size_t bits) {
  n.front() = static_cast<std::uint8_t>((n.front() | 0x80) >> (8 * n.size() - bits));
  n.back() |= 1;
  return n;
}

TEST_F(RsaLanes, RaiseModuliOfAnyLengthToAnyExponentInOneBatch) {
  for (const std::size_t class_bits : {1024, 2048, 3072, 4096}) {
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

TEST_F(RsaLanes, GetExtremeModuliRightOrDeclineThem) {
  for (const std::size_t bits : {1024, 2048, 3001, 4096}) {
    std::list<Key> keys;
    Requests requests;
    std::vector<Data> powers;
    for (int i = 0; i < 48; ++i) {
      const Key& key = keys.emplace_back(as_modulus(extreme_data(random_, (bits + 7) / 8), bits), i < 32 ? 65537 : 3);
      const Data x = key.random(random_);
      requests.add_public(key, x);
      powers.push_back(key.raised_to_e(x));
    }
    // The second time, the safe keys are known.
    for (int time = 0; time < 2; ++time) {
      std::vector<batch::Item> items = requests.items();
      stream_->run(requests.workload(), items);
      EXPECT_GT(std::ranges::count(items, false, &batch::Item::declined), 8);
      for (std::size_t i = 0; i < items.size(); ++i) {
        Data answer(powers[i].size());
        workloads::read_rsa_result(items[i], answer);
        EXPECT_TRUE(items[i].declined || answer == powers[i]) << bits << " bits, key " << i;
      }
    }
  }
}

TEST_F(RsaLanes, GiveZeroRatherThanTheModulus) {
  const Owned<BIGNUM> root = workloads::rsa_sample_number(512, 7), n(BN_new());
  BN_sqr(n.get(), root.get(), Owned<BN_CTX>(BN_CTX_new()).get());
  Data modulus(128);
  BN_bn2bin(n.get(), modulus.data());
  const Key key(modulus, 65537);
  Requests requests;
  requests.add_public(key, key.number(root.get()));
  check(requests);
}

TEST_F(RsaLanes, SignWithMixedKeysOfEveryShape) {
  const RsaTestKey small = rsa_key(768, 3), whole = rsa_key(1024), long_e = rsa_key(1023, kLargestExponent);
  check_private({&small, &whole, &long_e});

  const RsaTestKey short_p(rsa_prime(300, 0), rsa_prime(724, 1), 17),
      short_q(rsa_prime(1024, 0), rsa_prime(256, 1), 65537);
  const RsaTestKey one_way(rsa_prime(1024, 0), rsa_prime(1024, 1), 65537);
  const RsaTestKey other_way(rsa_prime(1024, 1), rsa_prime(1024, 0), 65537);
  check_private({&short_p, &short_q, &one_way, &other_way});
}

TEST_F(RsaLanes, SignAtOddSizes) {
  for (const std::size_t bits : {2047, 2049, 3073, 4097}) {
    const RsaTestKey numbers = rsa_key(bits, bits > 4096 ? 3 : 65537);
    const Key key(numbers);
    Requests requests;
    requests.add_private(key, key.extreme(random_));
    requests.add_private(key, key.number(numbers.q.get()));
    check(requests);
  }
}

TEST_F(RsaLanes, DeclineOnlyTheRequestWhoseKeyHasAFalsePrime) {
  const Key bad(key_with_a_false_prime());
  const Key good(rsa_key(bad.offloaded()->secrets()->modulus.class_bits));
  Requests requests;
  for (const Key* key : {&good, &bad, &good}) requests.add_private(*key, key->random(random_));
  std::vector<batch::Item> items = requests.items();
  const Data untouched(items[1].result.begin(), items[1].result.end());
  stream_->run(requests.workload(), items);
  EXPECT_TRUE(!items[0].declined && items[1].declined && !items[2].declined);
  EXPECT_TRUE(std::ranges::equal(items[1].result, untouched));
}

// Every secret has words that look random, in whatever radix or byte order. Addresses and counts do not.
TEST_F(RsaLanes, LeaveNothingOnTheStack) {
  std::vector<std::uint64_t> stack(40 << 10);
  for (const std::size_t bits : {1024, 2048, 4096, 8192}) {
    const Key key(rsa_key(bits));
    Requests requests;
    requests.add_private(key, key.random(random_));
    std::vector<batch::Item> items = requests.items();
    [&] [[gnu::noinline]] () {
      std::uint8_t room[320 << 10];
      wipe(room);
    }();
    stream_->run(requests.workload(), items);
    copy_dead_stack(stack);
    EXPECT_LT(std::ranges::count_if(stack, [](std::uint64_t word) { return word >> 47 != 0; }), 4) << bits << " bits";
  }
}

}  // namespace
}  // namespace convoy::test
