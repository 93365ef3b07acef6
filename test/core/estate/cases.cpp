#include "test/core/estate/cases.h"

#include <gtest/gtest.h>

#include <fstream>

#include "test/core/estate/model.h"

namespace convoy::test {
namespace {

void set_sealed(EstateCase& one, const Data& sealed) {
  one.ciphertext.assign(sealed.begin(), sealed.end() - estate::kBlockSize);
  one.tag.assign(sealed.end() - estate::kBlockSize, sealed.end());
}

EstateCases read_cases(const std::string& path) {
  std::ifstream file(path);
  EXPECT_TRUE(file) << "cannot read " << path;
  EstateCases cases;
  for (std::string line; std::getline(file, line);) {
    const auto value = [&] { return from_hex(std::string_view(line).substr(line.find('=') + 2)); };
    if (line.starts_with("Count")) cases.emplace_back();
    if (line.starts_with("Key")) cases.back().key = value();
    if (line.starts_with("Nonce")) cases.back().nonce = value();
    if (line.starts_with("PT")) cases.back().plaintext = value();
    if (line.starts_with("AD")) cases.back().aad = value();
    if (line.starts_with("CT")) set_sealed(cases.back(), value());
  }
  return cases;
}

struct Outcome {
  std::vector<Data> outputs, tags;
  Data verdicts;
};

Outcome run(const Crypt& crypt, estate::Job job, const EstateCases& cases) {
  constexpr std::uint8_t kStale = 0xA5;
  Outcome outcome = {std::vector<Data>(cases.size()), std::vector<Data>(cases.size()), Data(cases.size(), kStale)};
  std::vector<estate::Message> messages;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const EstateCase& one = cases[i];
    const Data& input = job.opening ? one.ciphertext : one.plaintext;
    const bool in_place = i % 2 == 1;
    Data& output = outcome.outputs[i] = in_place ? input : Data(input.size(), kStale);
    Data& tag = outcome.tags[i] = job.opening ? one.tag : Data(estate::kBlockSize, kStale);
    messages.push_back({one.key.data(), one.nonce.data(), one.aad.data(), one.aad.size(),
                        in_place ? output.data() : input.data(), output.data(), input.size(), tag.data()});
  }
  crypt(job, messages, outcome.verdicts.data());
  return outcome;
}

}  // namespace

EstateCase make_case(Random& random, estate::Variant variant, std::size_t aad_size, std::size_t size) {
  EstateCase one = {random_data(random, estate::kBlockSize), random_data(random, estate::kBlockSize),
                    random_data(random, aad_size), random_data(random, size)};
  set_sealed(one, model_seal(variant, one.key, one.nonce, one.aad, one.plaintext));
  return one;
}

EstateCases made_cases(estate::Variant variant) {
  Random random(variant);
  EstateCases cases;
  for (std::size_t size = 0; size <= 33; ++size) {
    for (const std::size_t other : {0, 7, 16, 32}) {
      cases.push_back(make_case(random, variant, other, size));
      cases.push_back(make_case(random, variant, size, other));
    }
  }
  for (const std::size_t total : {128, 129, 512, 513, 2048, 2049, 8192}) {
    cases.push_back(make_case(random, variant, total / 3, total - total / 3));
  }
  return cases;
}

std::optional<EstateCases> outside_cases(const EstateVariant& variant) {
  const auto folder = vector_file(std::string("estate/") + variant.folder);
  if (!folder) return std::nullopt;
  EstateCases cases = read_cases(*folder + "/LWC_AEAD_KAT_128_128.txt");
  EXPECT_EQ(cases.size(), 1089);
  if (!cases.empty()) cases.erase(cases.begin());
  for (const char* name : {"/empty_tweak8.txt", "/long_inputs.txt"}) {
    const EstateCases more = read_cases(*folder + name);
    cases.insert(cases.end(), more.begin(), more.end());
  }
  return cases;
}

EstateCases flipped_cases(estate::Variant variant) {
  Random random(variant);
  const EstateCase genuine = make_case(random, variant, 17, 19);
  EstateCases cases;
  for (const auto field : {&EstateCase::nonce, &EstateCase::aad, &EstateCase::ciphertext, &EstateCase::tag}) {
    for (std::size_t bit = 0; bit < 8 * (genuine.*field).size(); ++bit) {
      (cases.emplace_back(genuine).*field)[bit / 8] ^= static_cast<std::uint8_t>(1 << bit % 8);
    }
  }
  return cases;
}

void expect_answers(const Crypt& crypt, estate::Variant variant, const EstateCases& cases) {
  for (const bool opening : {false, true}) {
    const Outcome outcome = run(crypt, {variant, opening}, cases);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const EstateCase& one = cases[i];
      SCOPED_TRACE(testing::Message() << (opening ? "opening " : "sealing ") << one.plaintext.size() << " bytes with "
                                      << one.aad.size() << " of associated data, in case " << i);
      ASSERT_EQ(outcome.tags[i], one.tag);
      ASSERT_EQ(outcome.outputs[i], opening ? one.plaintext : one.ciphertext);
      ASSERT_EQ(outcome.verdicts[i], 1);
    }
  }
}

void expect_refusals(const Crypt& crypt, estate::Variant variant, const EstateCases& cases) {
  const Outcome outcome = run(crypt, {variant, true}, cases);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    ASSERT_EQ(outcome.verdicts[i], 0) << "case " << i;
    ASSERT_EQ(outcome.outputs[i], Data(cases[i].ciphertext.size())) << "case " << i;
    ASSERT_EQ(outcome.tags[i], cases[i].tag) << "case " << i;
  }
}

}  // namespace convoy::test
