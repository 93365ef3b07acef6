// Keys earn tables as a program uses them, unless CONVOY_TABLE_MEMORY leaves them no room. The crossover is 2, so that
// the route of a lone call shows whether its key has a table.
#include <gtest/gtest.h>

#include <cstdlib>

#include "convoy/p256.h"
#include "core/p256/table_policy.h"
#include "test/core/p256/signing.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

class P256Earning : public testing::Test {
 protected:
  // Imports the key afresh.
  static bool by_evp(const P256Case& each) {
    const Owned<EVP_PKEY> key = public_key(each.request, convoy_library(), nullptr);
    const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(convoy_library(), key.get(), nullptr));
    const Data signature = der_signature(each.request);
    EXPECT_EQ(EVP_PKEY_verify_init(context.get()), 1);
    return EVP_PKEY_verify(context.get(), signature.data(), signature.size(), each.request.digest.data(), 32) == 1;
  }

  static bool by_batch_api(const P256Case& each) {
    const Data key = encoded_key(each.request), signature = der_signature(each.request);
    const convoy_p256_item item = {each.request.digest.data(), 32,         signature.data(),
                                   signature.size(),           key.data(), key.size()};
    convoy_status result = CONVOY_NOT_DONE;
    EXPECT_EQ(convoy_p256_verify(CONVOY_SIGNATURE_DER, &item, 1, &result), CONVOY_OK);
    return result == CONVOY_OK;
  }

  P256Case another() { return p256_case_with_key_of(random_, signer_.request); }

  void expect_table_in_time(const std::function<void()>& use) {
    const Counted early;
    for (int i = 0; i < 8; ++i) use();
    EXPECT_EQ(early["ecdsa_verify.cpu"], 8) << early.describe();
    for (unsigned i = 8; i < p256::kUsesThatEarnATable; ++i) use();
    expect_table();
  }

  // A lone call takes the vector route only if its key has a table.
  void expect_table() {
    const Counted late;
    for (const auto verify : {by_evp, by_batch_api}) {
      EXPECT_TRUE(verify(another()));
      EXPECT_TRUE(verify(compressed(another())));
      EXPECT_FALSE(verify(spoilt(random_, another())));
    }
    EXPECT_EQ(late[std::getenv("CONVOY_TABLE_MEMORY") ? "ecdsa_verify.cpu" : "ecdsa_verify.vector"], 6)
        << late.describe();
  }

  static inline Random random_{1};
  const P256Case signer_ = p256_random_cases(random_, 1)[0];
};

TEST_F(P256Earning, ByEvp) {
  expect_table_in_time([&] { EXPECT_TRUE(by_evp(another())); });
}

TEST_F(P256Earning, ByTheBatchApiWithACompressedKey) {
  expect_table_in_time([&] { EXPECT_TRUE(by_batch_api(compressed(another()))); });
}

TEST_F(P256Earning, WithinOneArray) {
  const Data key = encoded_key(signer_.request), signature = der_signature(signer_.request);
  const std::vector<convoy_p256_item> items(
      64, {signer_.request.digest.data(), 32, signature.data(), signature.size(), key.data(), key.size()});
  std::vector<convoy_status> results(items.size());
  EXPECT_EQ(convoy_p256_verify(CONVOY_SIGNATURE_DER, items.data(), items.size(), results.data()), CONVOY_OK);
  EXPECT_EQ(results, std::vector(items.size(), CONVOY_OK));
  expect_table();
}

// Such an array is verified key by key, under tables that several threads have built.
TEST_F(P256Earning, InALongArrayWhoseVerdictsKeepTheirPlaces) {
  P256Cases cases;
  for (const P256Case& signer : p256_random_cases(random_, 12)) {
    const P256Case valid = p256_case_with_key_of(random_, signer.request);
    cases.insert(cases.end(), {valid, compressed(valid), spoilt(random_, valid)});
  }
  std::vector<std::pair<Data, Data>> encoded;
  for (const P256Case& each : cases) encoded.emplace_back(encoded_key(each.request), der_signature(each.request));
  std::vector<convoy_p256_item> items;
  std::vector<convoy_status> expected;
  for (std::size_t i = 0; i < 2000; ++i) {
    const std::size_t which = random_() % cases.size();
    const auto& [key, signature] = encoded[which];
    const bool is_cut = i % 100 == 0;
    items.push_back({cases[which].request.digest.data(), 32, signature.data(), is_cut ? 1 : signature.size(),
                     key.data(), key.size()});
    expected.push_back(is_cut ? CONVOY_MALFORMED : which % 3 == 2 ? CONVOY_BAD_SIGNATURE : CONVOY_OK);
  }
  std::vector<convoy_status> results(items.size());
  const Counted counted;
  EXPECT_EQ(convoy_p256_verify(CONVOY_SIGNATURE_DER, items.data(), items.size(), results.data()), CONVOY_OK);
  EXPECT_EQ(results, expected);
  EXPECT_GT(counted["ecdsa_verify.vector"], 0) << counted.describe();
}

TEST_F(P256Earning, ByForgeries) {
  expect_table_in_time([&] { EXPECT_FALSE(by_evp(spoilt(random_, another()))); });
}

}  // namespace
}  // namespace convoy::test
