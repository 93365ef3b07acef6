// What only the AVX2 code does: public operations, and private ones with no other code to fall back on.
#include <list>
#include <set>

#include "core/rsa/cpu/code.h"
#include "test/core/rsa/cpu/fixture.h"

namespace convoy::test {

const engine::VectorCode* code_under_test() { return rsa::avx2_code(); }

namespace {

using rsa::avx2_multiplier;
using rsa::Moduli;
using rsa::Row;

using RsaPublic = RsaCodeTest;

// Makes the bytes an odd number of exactly this many bits.
Data as_modulus(Data n, std::size_t bits) {
  n.front() = static_cast<std::uint8_t>((n.front() | 0x80) >> (8 * n.size() - bits));
  n.back() |= 1;
  return n;
}

TEST_F(RsaPublic, RaisesModuliOfAnyLengthToAnyExponentInOneBatch) {
  for (const std::size_t class_bits : rsa::kRsaClassBits) {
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
  for (const std::size_t bits : {1024, 2048, 3001, 4096, 8192}) {
    std::list<Key> keys;
    Requests requests;
    for (int i = 0; i < 48; ++i) {
      const Data n = i < 2 ? Data((bits + 7) / 8, i == 0 ? 0 : 0xFF) : extreme_data(random_, (bits + 7) / 8);
      const Key& key = keys.emplace_back(as_modulus(n, bits), i < 32 ? 65537 : 3);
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

// The real multiplier, with each product shown to a test before it is used.
class WatchedMultiplier : public RsaCodeTest {
 protected:
  static inline std::function<void(std::span<Row> product)> watch;

  static rsa::Multiplier watched() {
    rsa::Multiplier multiplier = *avx2_multiplier();
    multiplier.multiply = [](const Moduli& moduli, Row* out, const Row* a, const Row* b) {
      avx2_multiplier()->multiply(moduli, out, a, b);
      watch({out, moduli.length});
    };
    return multiplier;
  }

  void run_watched(Requests& requests) {
    std::vector<engine::Item> items = requests.items();
    rsa::Code(multiplier_).run(requests.workload(), items);
  }

  const rsa::Multiplier multiplier_ = watched();
  const Key key_{rsa_key(1024)};
};

TEST_F(WatchedMultiplier, FaultInAnyProductOfEitherPrimeReleasesNothing) {
  const Data x = key_.random(random_);
  for (int faulty = 0, products = 1; faulty < products; ++faulty) {
    products = 0;
    watch = [&](std::span<Row> product) {
      // The check has the request in lane 0 alone. Before it, the lanes take turns.
      const bool is_check = product.size() == rsa::length_for(1024);
      if (products++ == faulty) product[3].lanes[is_check ? 0 : faulty % 2] ^= 4;
    };
    Requests requests;
    requests.add_private(key_, x);
    ASSERT_THROW(run_watched(requests), std::runtime_error) << "product " << faulty;
    requests.expect_no_answers();
    ASSERT_GT(products, 100);
  }
}

TEST_F(WatchedMultiplier, OneInputTwiceSharesOnlyItsConversionAndItsResult) {
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  int products = 0, repeats = 0;
  watch = [&](std::span<Row> product) {
    if (product.size() != rsa::length_for(512)) return;
    ++products;
    repeats += seen.emplace(product[0].lanes[0], product[1].lanes[0]).second ? 0 : 1;
  };
  const Data x = key_.random(random_);
  for (int time = 0; time < 2; ++time) {
    repeats = 0;
    Requests requests;
    requests.add_private(key_, x, key_.random(random_));
    run_watched(requests);
    requests.expect_right_answers();
  }
  EXPECT_GT(products, 200);
  EXPECT_LT(repeats, 8);
}

TEST_F(WatchedMultiplier, SelfTestSeesAWrongProduct) {
  watch = [](std::span<Row> product) { product[0].lanes[3] ^= 1; };
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate}) {
    EXPECT_THROW(rsa::Code(multiplier_).self_test(*rsa::RsaWorkload::of(kind, 1024)), std::runtime_error);
  }
}

}  // namespace
}  // namespace convoy::test
