// Answers through the batch API and through EVP, on the route that this run forces, with its counters as proof.
#include <gtest/gtest.h>

#include <algorithm>

#include "convoy/convoy.h"
#include "test/core/estate/evp.h"
#include "test/support/callers.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

using estate::Message;
using Statuses = std::vector<convoy_status>;

constexpr std::size_t kLongestOffloaded = 8192;

Statuses call_api(estate::Job job, std::span<const Message> messages) {
  Statuses results(messages.size());
  const auto call = job.opening ? convoy_estate_open : convoy_estate_seal;
  EXPECT_EQ(call(job.variant, messages.data(), messages.size(), results.data()), CONVOY_OK);
  return results;
}

void as_array(estate::Job job, std::span<const Message> messages, std::uint8_t* verdicts) {
  for (const convoy_status result : call_api(job, messages)) {
    EXPECT_TRUE(result == CONVOY_OK || result == CONVOY_DECRYPTION_FAILED) << result;
    *verdicts++ = result == CONVOY_OK;
  }
}

Crypt through_evp(decltype(in_jobs) callers, std::size_t at_once) {
  return [=](estate::Job job, std::span<const Message> messages, std::uint8_t* verdicts) {
    callers(
        messages.size(), [&](std::size_t i) { verdicts[i] = EstateEvp(job).crypt(messages[i]); }, at_once);
    take_errors();
  };
}

class EstateRoute : public testing::TestWithParam<EstateVariant> {
 protected:
  void expect_routed_answers(const Crypt& crypt, const EstateCases& cases) const {
    const Counted counted;
    expect_answers(crypt, variant_, cases);
    EXPECT_TRUE(counted.offloaded("estate", 2 * cases.size()));
  }

  void expect_answers_from_cpu(const Crypt& crypt, const EstateCases& cases) const {
    const Counted counted;
    expect_answers(crypt, variant_, cases);
    EXPECT_TRUE(counted.on_cpu("estate", 2 * cases.size(), route() == "cpu" ? "disabled" : "unsupported"));
  }

  const estate::Variant variant_ = GetParam().id;
  Random random_{variant_};
};

TEST_P(EstateRoute, ArrayOfMixedKeysAndLengthsAgreesWithTheModel) {
  EstateCases cases = made_cases(variant_);
  std::ranges::shuffle(cases, random_);
  expect_routed_answers(as_array, cases);
}

TEST_P(EstateRoute, ArrayOfEqualLengthsAgreesWithTheModel) {
  EstateCases cases;
  while (cases.size() < 131) cases.push_back(make_case(random_, variant_, 13, 80));
  expect_routed_answers(as_array, cases);
}

TEST_P(EstateRoute, EvpInJobsAgreesWithTheModel) {
  expect_routed_answers(through_evp(in_jobs, 300), made_cases(variant_));
}

TEST_P(EstateRoute, EvpInThreadsAgreesWithTheModel) {
  EstateCases cases = made_cases(variant_);
  cases.resize(64);
  expect_routed_answers(through_evp(in_threads, 16), cases);
}

TEST_P(EstateRoute, AgreesWithTheOutsideVectors) {
  const auto cases = outside_cases(GetParam());
  if (!cases) GTEST_SKIP() << "no outside vectors";
  EstateCases offloaded, oversized;
  for (const EstateCase& one : *cases) {
    (one.aad.size() + one.plaintext.size() <= kLongestOffloaded ? offloaded : oversized).push_back(one);
  }
  for (const Crypt& crypt : {Crypt(as_array), through_evp(in_jobs, 500)}) {
    expect_routed_answers(crypt, offloaded);
    expect_answers_from_cpu(crypt, oversized);
  }
}

TEST_P(EstateRoute, RefusesEveryFlippedBit) {
  const EstateCases cases = flipped_cases(variant_);
  const Counted counted;
  expect_refusals(as_array, variant_, cases);
  expect_refusals(through_evp(in_jobs, 500), variant_, cases);
  EXPECT_TRUE(counted.offloaded("estate", 2 * cases.size()));
}

TEST_P(EstateRoute, MessageOverTheLimitStaysOnTheCpu) {
  const EstateCases cases = {make_case(random_, variant_, 1, kLongestOffloaded),
                             make_case(random_, variant_, kLongestOffloaded + 1, 0)};
  expect_answers_from_cpu(as_array, cases);
  expect_answers_from_cpu(through_evp(in_jobs, 2), cases);
}

TEST_P(EstateRoute, BadMessageInAnArrayFailsAlone) {
  EstateCase one = make_case(random_, variant_, 3, 20);
  Data wrong_tag(one.tag.size());
  std::vector<Data> outputs(11, Data(21, 7));
  std::vector<Message> messages;
  messages.reserve(outputs.size());
  for (Data& output : outputs) {
    messages.push_back({one.key.data(), one.nonce.data(), one.aad.data(), 3, one.ciphertext.data(), output.data(), 20,
                        one.tag.data()});
  }
  messages[1].key = messages[2].nonce = messages[3].aad = messages[4].input = nullptr;
  messages[5].output = messages[6].tag = nullptr;
  messages[7].aad_size = SIZE_MAX;
  messages[8].input = outputs[8].data() + 1;
  messages[9].tag = wrong_tag.data();
  Statuses expected(messages.size(), CONVOY_BAD_ARGUMENT);
  expected[0] = expected[10] = CONVOY_OK;
  expected[9] = CONVOY_DECRYPTION_FAILED;

  const Counted counted;
  EXPECT_EQ(call_api({variant_, true}, messages), expected);
  EXPECT_TRUE(counted.offloaded("estate", 3));
  one.plaintext.push_back(7);
  EXPECT_EQ(outputs[10], one.plaintext);
  for (std::size_t i = 1; i <= 8; ++i) EXPECT_EQ(outputs[i], Data(21, 7)) << i;
}

INSTANTIATE_TEST_SUITE_P(, EstateRoute, testing::ValuesIn(kEstateVariants),
                         [](const auto& test) { return test.param.folder; });

TEST(EstateArray, RefusesBadArgumentsAndTakesAnEmptyArray) {
  const Message message = {};
  convoy_status result = CONVOY_OK;
  EXPECT_EQ(convoy_estate_seal(static_cast<estate::Variant>(3), &message, 1, &result), CONVOY_BAD_ARGUMENT);
  EXPECT_EQ(result, CONVOY_NOT_DONE);
  EXPECT_EQ(convoy_estate_seal(CONVOY_ESTATE_TWEAES_128, nullptr, 1, &result), CONVOY_BAD_ARGUMENT);
  EXPECT_EQ(convoy_estate_open(CONVOY_ESTATE_TWEAES_128, &message, 1, nullptr), CONVOY_BAD_ARGUMENT);
  EXPECT_EQ(convoy_estate_open(CONVOY_ESTATE_TWEAES_128, nullptr, 0, nullptr), CONVOY_OK);
}

}  // namespace
}  // namespace convoy::test
