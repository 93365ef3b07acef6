// Which RSA keys and operands are taken for offloading, and in what form.
#include <gtest/gtest.h>

#include "core/rsa/workload.h"
#include "test/support/data.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

using namespace rsa;

Owned<BIGNUM> plus(const Owned<BIGNUM>& value, BN_ULONG word) {
  Owned<BIGNUM> sum(BN_dup(value.get()));
  BN_add_word(sum.get(), word);
  return sum;
}

TEST(RsaKey, TakesTheSmallestClassThatHoldsIt) {
  for (const auto& [bits, class_bits] : {std::pair<std::size_t, std::size_t>{768, 1024},
                                         {1024, 1024},
                                         {1025, 2048},
                                         {2047, 2048},
                                         {2049, 3072},
                                         {4096, 4096},
                                         {4097, 6144},
                                         {8192, 8192}}) {
    const auto key = RsaKey::make_private(rsa_key(bits).numbers());
    ASSERT_TRUE(key) << bits;
    EXPECT_EQ(key->bits(), bits);
    EXPECT_EQ(RsaWorkload::of(RsaKind::kPublic, *key)->class_bits(), class_bits);
    EXPECT_EQ(RsaWorkload::of(RsaKind::kPrivate, *key)->class_bits(), class_bits);
  }
}

TEST(RsaKey, UnequalPrimesEnlargeOnlyThePrivateClass) {
  const auto key = RsaKey::make_private(RsaTestKey(rsa_prime(512, 0), rsa_prime(1536, 0), 3).numbers());
  EXPECT_EQ(RsaWorkload::of(RsaKind::kPublic, *key)->class_bits(), 2048);
  EXPECT_EQ(RsaWorkload::of(RsaKind::kPrivate, *key)->class_bits(), 3072);
}

TEST(RsaKey, RefusesPublicValuesOutOfRange) {
  const RsaTestKey key = rsa_key(1024);
  const auto takes = [](const Owned<BIGNUM>& n, const Owned<BIGNUM>& e) {
    return RsaKey::make_public({n.get(), e.get()}) != nullptr;
  };
  EXPECT_TRUE(takes(key.n, rsa_sample_number(64, 0)));
  EXPECT_FALSE(takes(key.n, rsa_sample_number(65, 0)));
  EXPECT_FALSE(takes(key.n, Owned<BIGNUM>(BN_new())));
  EXPECT_FALSE(takes(key.n, nullptr));
  EXPECT_FALSE(takes(plus(key.n, 1), key.e));
  EXPECT_FALSE(takes(rsa_sample_number(767, 0), key.e));
  EXPECT_FALSE(takes(rsa_sample_number(8193, 0), key.e));
}

TEST(RsaKey, RefusesAnyMissingOrWrongPrivateValue) {
  const RsaTestKey key = rsa_key(1024);
  for (const auto field : {&RsaNumbers::n, &RsaNumbers::e, &RsaNumbers::p, &RsaNumbers::q, &RsaNumbers::dp,
                           &RsaNumbers::dq, &RsaNumbers::qinv}) {
    RsaNumbers numbers = key.numbers();
    const Owned<BIGNUM> wrong = plus(Owned<BIGNUM>(BN_dup(numbers.*field)), 2);
    const Owned<BIGNUM> huge = rsa_sample_number(2000, 0);
    for (const BIGNUM* value : std::initializer_list<const BIGNUM*>{wrong.get(), huge.get(), nullptr}) {
      numbers.*field = value;
      EXPECT_FALSE(RsaKey::make_private(numbers));
    }
  }
  EXPECT_FALSE(RsaKey::make_private(RsaTestKey(rsa_prime(255, 0), rsa_prime(1024, 0), 3).numbers()));
}

TEST(RsaRequest, RefusedOperandsAddNothing) {
  const RsaTestKey numbers = rsa_key(2047);
  const auto key = RsaKey::make_private(numbers.numbers());
  Data n(key->bytes());
  BN_bn2bin(numbers.n.get(), n.data());
  Data below = n;
  --below.back();
  const Data too_long(key->bytes() + 1);

  engine::RequestBuffer requests;
  EXPECT_FALSE(add_rsa_public(requests, key, n));
  EXPECT_FALSE(add_rsa_public(requests, key, too_long));
  EXPECT_FALSE(add_rsa_private(requests, key, n, below));
  EXPECT_FALSE(add_rsa_private(requests, key, below, Data(32, 1)));
  EXPECT_FALSE(add_rsa_private(requests, RsaKey::make_public(numbers.numbers()), below, below));
  EXPECT_FALSE(add_rsa_product(requests, key, {}));
  EXPECT_FALSE(add_rsa_product(requests, key, std::vector<Bytes>{below, n}));
  EXPECT_FALSE(add_rsa_product(requests, key, std::vector<Bytes>(kRsaMaxFactors + 1, below)));
  EXPECT_FALSE(add_rsa_product(requests, RsaKey::make_public(rsa_key(1024).numbers()), std::vector<Bytes>(1)));
  EXPECT_FALSE(add_rsa_product_check(requests, key, n, std::vector<Bytes>{below}));
  EXPECT_EQ(requests.size(), 0);

  EXPECT_TRUE(add_rsa_public(requests, key, below));
  EXPECT_TRUE(add_rsa_private(requests, key, below, n));
  EXPECT_TRUE(add_rsa_product_check(requests, key, below, std::vector<Bytes>(kRsaMaxFactors, below)));
  EXPECT_EQ(requests.size(), 3);
}

TEST(RsaWorkload, KnownRequestsFitAndABlankResultIsNotTheirAnswer) {
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct, RsaKind::kProductCheck}) {
    for (const std::size_t bits : std::span(kRsaClassBits).subspan(1)) {
      const RsaWorkload& workload = *RsaWorkload::of(kind, bits);
      engine::RequestBuffer requests;
      workload.add_known_request(0, requests);
      EXPECT_LE(requests[0].request.size() + requests[0].result.size(), workload.traits().item_bytes);
      EXPECT_FALSE(workload.is_known_answer(0, requests[0]));
    }
  }
}

}  // namespace
}  // namespace convoy::test
