// The batch API for P-256, and its counters.
#include <openssl/core_names.h>
#include <openssl/err.h>

#include <list>

#include "convoy/convoy.h"
#include "test/provider/signer.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

Data raw_form(const Data& der) {
  const std::uint8_t* next = der.data();
  const Owned<ECDSA_SIG> signature(d2i_ECDSA_SIG(nullptr, &next, static_cast<long>(der.size())));
  Data raw(64);
  BN_bn2binpad(ECDSA_SIG_get0_r(signature.get()), raw.data(), 32);
  BN_bn2binpad(ECDSA_SIG_get0_s(signature.get()), raw.data() + 32, 32);
  return raw;
}

class P256Api : public testing::Test {
 protected:
  struct Signed {
    Data digest;
    Data signature;
    Data key;
  };

  Signed make(convoy_signature_format format, bool is_compressed) {
    const Signer signer;
    Signed made{random_data(random, 32), {}, Data(65)};
    made.signature = signer.sign_digest(made.digest);
    if (format == CONVOY_SIGNATURE_RAW) made.signature = raw_form(made.signature);
    EVP_PKEY_get_octet_string_param(signer.reference.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, made.key.data(), 65,
                                    nullptr);
    if (is_compressed) {
      made.key[0] = 2 + made.key[64] % 2;
      made.key.resize(33);
    }
    return made;
  }

  void add(Signed item, convoy_status status) {
    const Signed& kept = storage.emplace_back(std::move(item));
    items.push_back({kept.digest.data(), kept.digest.size(), kept.signature.data(), kept.signature.size(),
                     kept.key.data(), kept.key.size()});
    expected.push_back(status);
  }

  void check(convoy_signature_format format) {
    std::vector<convoy_status> results(items.size());
    ASSERT_EQ(convoy_p256_verify(format, items.data(), items.size(), results.data()), CONVOY_OK);
    EXPECT_EQ(results, expected);
    EXPECT_EQ(ERR_peek_error(), 0UL);
  }

  Random random{4};
  std::list<Signed> storage;
  std::vector<convoy_p256_item> items;
  std::vector<convoy_status> expected;
  Counted counted;
};

TEST_F(P256Api, EachItemGetsItsOwnVerdictInEveryFormat) {
  for (const auto format : {CONVOY_SIGNATURE_RAW, CONVOY_SIGNATURE_DER}) {
    items.clear();
    expected.clear();
    for (std::size_t i = 0; i < 90; ++i) {
      Signed item = make(format, i % 2 == 0);
      if (i % 3 == 0) item.digest[i % 32] ^= 1;
      add(item, i % 3 == 0 ? CONVOY_BAD_SIGNATURE : CONVOY_OK);
    }
    check(format);
  }
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 180));
}

TEST_F(P256Api, KeysAreValidatedOnTheRoute) {
  const Signed good = make(CONVOY_SIGNATURE_RAW, false);
  const std::string prime = "FFFFFFFF00000001000000000000000000000000FFFFFFFFFFFFFFFFFFFFFFFF";
  Data off_curve = good.key;
  off_curve.back() ^= 1;
  // No point has x = 1. One has x = 0, which p must not be taken for.
  for (const Data& key : {off_curve, from_hex("02" + std::string(63, '0') + "1"), from_hex("03" + prime),
                          from_hex("04" + std::string(128, '0'))}) {
    add({good.digest, good.signature, key}, CONVOY_BAD_KEY);
    add(good, CONVOY_OK);
  }
  check(CONVOY_SIGNATURE_RAW);
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 8));
}

TEST_F(P256Api, SignatureOutOfRangeIsRefusedOnTheRouteAfterItsKey) {
  for (const bool is_compressed : {false, true}) {
    const Signed good = make(CONVOY_SIGNATURE_RAW, is_compressed);
    add({good.digest, Data(64), good.key}, CONVOY_BAD_SIGNATURE);
    add({good.digest, Data(64, 0xFF), good.key}, CONVOY_BAD_SIGNATURE);
  }
  add({Data(32), Data(64), Data(65, 4)}, CONVOY_BAD_KEY);
  add({Data(32), Data(64), from_hex("02" + std::string(63, '0') + "1")}, CONVOY_BAD_KEY);
  check(CONVOY_SIGNATURE_RAW);
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 6));
}

TEST_F(P256Api, MalformedItemFailsAloneWithItsReason) {
  const Signed good = make(CONVOY_SIGNATURE_RAW, true);
  add({good.digest, Data(63), good.key}, CONVOY_MALFORMED);
  add({good.digest, good.signature, Data(33, 4)}, CONVOY_BAD_KEY);
  add({good.digest, good.signature, Data(65, 6)}, CONVOY_BAD_KEY);
  add({good.digest, good.signature, {}}, CONVOY_BAD_KEY);
  add(good, CONVOY_OK);
  add(good, CONVOY_BAD_ARGUMENT);
  items.back().digest = nullptr;
  check(CONVOY_SIGNATURE_RAW);
  EXPECT_EQ(counted["ecdsa_verify." + route()], route() == "cpu" ? 6U : 1U);
}

TEST_F(P256Api, BadCallIsRefusedAndNoResultReadsAsValid) {
  add(make(CONVOY_SIGNATURE_RAW, true), CONVOY_OK);
  convoy_status result = CONVOY_OK;
  EXPECT_EQ(convoy_p256_verify(convoy_signature_format{}, items.data(), 1, &result), CONVOY_BAD_ARGUMENT);
  EXPECT_EQ(result, CONVOY_NOT_DONE);
  EXPECT_EQ(convoy_p256_verify(CONVOY_SIGNATURE_RAW, nullptr, 1, &result), CONVOY_BAD_ARGUMENT);
  EXPECT_EQ(convoy_p256_verify(CONVOY_SIGNATURE_RAW, items.data(), 1, nullptr), CONVOY_BAD_ARGUMENT);
  EXPECT_EQ(convoy_p256_verify(CONVOY_SIGNATURE_RAW, nullptr, 0, nullptr), CONVOY_OK);
  EXPECT_EQ(counted.describe(), " nothing");
}

TEST_F(P256Api, CountersAreTheProvidersOwn) {
  const std::string name = "ecdsa_verify." + route();
  std::uint64_t before = 0;
  std::uint64_t after = 0;
  ASSERT_EQ(convoy_counter(name.c_str(), &before), CONVOY_OK);
  const Signer signer;
  const Data digest = random_data(random, 32);
  ASSERT_EQ(verify_digest(convoy_library(), signer.ours.get(), signer.sign_digest(digest), digest), 1);
  ASSERT_EQ(convoy_counter(name.c_str(), &after), CONVOY_OK);
  EXPECT_EQ(after, before + 1);

  EXPECT_EQ(convoy_counter("ecdsa_verify.abacus", &after), CONVOY_BAD_ARGUMENT);
  std::size_t listed = 0;
  for (; convoy_counter_name(listed); ++listed) EXPECT_NO_THROW(counted[convoy_counter_name(listed)]);
  EXPECT_EQ(listed, 5U * 6 + 1 + 11);
}

}  // namespace
}  // namespace convoy::test
