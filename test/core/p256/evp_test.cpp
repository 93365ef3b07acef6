// Verdicts through EVP_PKEY_verify, from ASYNC jobs and from threads, on the route that the environment forces.
#include <gtest/gtest.h>

#include <algorithm>

#include "core/p256/encoding.h"
#include "test/core/p256/cases.h"
#include "test/support/callers.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

using p256::P256Verdict;

enum class Callers { kJobs, kThreads };

class P256Evp : public testing::TestWithParam<Callers> {
 protected:
  // The CPU's own code may leave so many to the default provider, if their additions meet equal or opposite points.
  static void expect_verdicts(P256Cases cases, std::size_t most_declined = 0) {
    // OpenSSL refuses an invalid key when it is imported, so no verification gets to see one.
    std::erase_if(cases, [](const P256Case& next) { return next.verdict == P256Verdict::kInvalidKey; });
    std::vector<Owned<EVP_PKEY_CTX>> contexts;
    std::vector<Data> signatures;
    for (const P256Case& next : cases) {
      const Owned<EVP_PKEY> key = public_key(next.request, convoy_library(), nullptr);
      contexts.emplace_back(EVP_PKEY_CTX_new_from_pkey(convoy_library(), key.get(), nullptr));
      ASSERT_EQ(EVP_PKEY_verify_init(contexts.back().get()), 1) << next.name << take_errors();
      signatures.push_back(der_signature(next.request));
    }

    std::vector<int> answers(cases.size(), -2);
    const auto verify = [&](std::size_t i) {
      const auto& digest = cases[i].request.digest;
      answers[i] =
          EVP_PKEY_verify(contexts[i].get(), signatures[i].data(), signatures[i].size(), digest.data(), digest.size());
    };
    const Counted counted;
    GetParam() == Callers::kJobs ? in_jobs(cases.size(), verify) : in_threads(cases.size(), verify, 256);
    take_errors();

    const std::uint64_t out_of_range =
        std::ranges::count_if(cases, [](const P256Case& next) { return !p256::is_signature_in_range(next.request); });
    const std::uint64_t declined = counted["cpu_because.confirmation"];
    EXPECT_LE(declined, route() == "vector" ? most_declined : 0);
    EXPECT_EQ(counted["cpu_because.unsupported"], out_of_range);
    EXPECT_EQ(counted["ecdsa_verify.cpu"], out_of_range + declined) << counted.describe();
    EXPECT_EQ(counted["ecdsa_verify." + route()], cases.size() - out_of_range - declined);
    EXPECT_EQ(counted["device_faults"], 0);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      // The default provider answers -1 for a sum at infinity.
      EXPECT_EQ(std::max(answers[i], 0), cases[i].verdict == P256Verdict::kValid) << cases[i].name;
    }
  }
};

TEST_P(P256Evp, ConstructedCasesGetTheirVerdicts) { expect_verdicts(p256_constructed_cases(), 16); }

TEST_P(P256Evp, AThousandDistinctGoodAndBadSignaturesEachGetTheirOwn) {
  Random random(static_cast<int>(GetParam()));
  expect_verdicts(p256_random_cases(random, 1000));
}

TEST_P(P256Evp, EveryV2xMessageVerifiesAndNoSpoiltCopyDoes) {
  const auto messages = p256_v2x_cases();
  if (!messages) GTEST_SKIP() << "no outside vectors";
  ASSERT_EQ(messages->size(), 1917);
  Random random(static_cast<int>(GetParam()));
  P256Cases cases;
  for (const P256Case& message : *messages) cases.insert(cases.end(), {message, spoilt(random, message)});
  expect_verdicts(cases);
}

INSTANTIATE_TEST_SUITE_P(From, P256Evp, testing::Values(Callers::kJobs, Callers::kThreads),
                         [](const auto& callers) { return callers.param == Callers::kJobs ? "Jobs" : "Threads"; });

}  // namespace
}  // namespace convoy::test
