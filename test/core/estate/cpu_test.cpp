// Each of the host's implementations against the vectors and the model.
#include <gtest/gtest.h>

#include "core/estate/cpu/implementations.h"
#include "test/core/estate/cases.h"
#include "test/core/estate/model.h"

namespace convoy::test {
namespace {

using estate::Implementation;

struct Subject {
  const Implementation* implementation;
  EstateVariant variant;
};

std::vector<Subject> subjects() {
  std::vector<Subject> all;
  for (const Implementation* one : estate::kImplementations) {
    for (const EstateVariant& variant : kEstateVariants) {
      if (one->supports(variant.id)) all.push_back({one, variant});
    }
  }
  return all;
}

class EstateOnCpu : public testing::TestWithParam<Subject> {
 protected:
  // Gives each message a lane in turn. The other lanes get its input under a different key, and are thrown away.
  static void crypt(estate::Job job, std::span<const estate::Message> messages, std::uint8_t* verdicts) {
    const Implementation& implementation = *GetParam().implementation;
    for (std::size_t i = 0; i < messages.size(); ++i) {
      const estate::Message& message = messages[i];
      const Data input(message.input, message.input + message.size), key(estate::kBlockSize, 0x3C);
      Data output(message.size), tag(estate::kBlockSize), lane_verdicts(implementation.lanes);
      std::vector<estate::Message> lanes(
          implementation.lanes, {key.data(), message.nonce, message.aad, message.aad_size, input.data(), output.data(),
                                 message.size, tag.data()});
      lanes[i % lanes.size()] = message;
      implementation.run(job, lanes.data(), lane_verdicts.data());
      verdicts[i] = lane_verdicts[i % lanes.size()];
    }
  }

  const EstateVariant variant_ = GetParam().variant;
};

TEST_P(EstateOnCpu, AgreesWithTheModel) { expect_answers(crypt, variant_.id, made_cases(variant_.id)); }

TEST_P(EstateOnCpu, AgreesWithTheOutsideVectors) {
  const auto cases = outside_cases(variant_);
  if (!cases) GTEST_SKIP() << "no outside vectors";
  expect_answers(crypt, variant_.id, *cases);
}

TEST_P(EstateOnCpu, RefusesEveryFlippedBit) { expect_refusals(crypt, variant_.id, flipped_cases(variant_.id)); }

INSTANTIATE_TEST_SUITE_P(, EstateOnCpu, testing::ValuesIn(subjects()), [](const auto& test) {
  return std::string(test.param.implementation->name) + "_" + test.param.variant.folder;
});

TEST(EstateArrayOnCpu, TakesRunsOfEqualLengthsAmongOthers) {
  Random random(1);
  for (const EstateVariant& variant : kEstateVariants) {
    EstateCases cases;
    for (const std::size_t run : {8, 7, 1, 19, 9}) {
      for (std::size_t i = 0; i < run; ++i) cases.push_back(make_case(random, variant.id, run % 2, 30 + run / 2));
    }
    expect_answers(estate::crypt, variant.id, cases);
  }
}

// Pins the model where the outside vectors are absent.
TEST(EstateModel, SealsEmptyInputAsDesigned) {
  const Data counting = from_hex("000102030405060708090A0B0C0D0E0F");
  const auto tag = [&](estate::Variant variant) { return to_hex(model_seal(variant, counting, counting, {}, {})); };
  EXPECT_EQ(tag(CONVOY_ESTATE_TWEAES_128), "F870E6261664F4D02F38CF6EA61191EF");
  EXPECT_EQ(tag(CONVOY_SESTATE_TWEAES_128_6), "F870E6261664F4D02F38CF6EA61191EF");
  EXPECT_EQ(tag(CONVOY_ESTATE_TWEGIFT_128), "AAB13EC6C00EA011AF831A0098A79883");
}

}  // namespace
}  // namespace convoy::test
