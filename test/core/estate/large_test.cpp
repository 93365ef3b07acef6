// Sizes far beyond a batch: a message of 100 MB, and an array of over a million.
#include <gtest/gtest.h>

#include <cstring>

#include "convoy/convoy.h"
#include "test/core/estate/evp.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

// With AES-NI each of these takes a moment. TweGIFT takes seconds, and CMakeLists.txt labels it slow.
class EstateLarge : public testing::TestWithParam<EstateVariant> {};

TEST_P(EstateLarge, MessageOf100MegabytesComesBackUnlessItsEndChanges) {
  constexpr std::size_t kSize = 100'000'001;
  const Data plaintext(kSize, 0x5A);
  Data key(estate::kBlockSize, 1), tag(estate::kBlockSize), sealed(kSize), opened(kSize);
  const auto crypt = [&](bool opening, Data& output, const Data& input) {
    return EstateEvp({GetParam().id, opening})
        .crypt({key.data(), key.data(), nullptr, 0, input.data(), output.data(), kSize, tag.data()});
  };
  const Counted counted;
  ASSERT_TRUE(crypt(false, sealed, plaintext));
  EXPECT_NE(std::memcmp(&sealed[kSize - 16], &plaintext[kSize - 16], 16), 0);
  ASSERT_TRUE(crypt(true, opened, sealed));
  EXPECT_TRUE(opened == plaintext);
  sealed.back() ^= 1;
  EXPECT_FALSE(crypt(true, opened, sealed));
  EXPECT_TRUE(opened == Data(kSize));
  EXPECT_TRUE(counted.on_cpu("estate", 3, "unsupported"));
  take_errors();
}

INSTANTIATE_TEST_SUITE_P(, EstateLarge, testing::ValuesIn(kEstateVariants),
                         [](const auto& test) { return test.param.folder; });

TEST(EstateLongArray, IsSortedInPartsAndEveryMessageIsAnswered) {
  constexpr std::size_t kCount = (1 << 20) + 77;
  Random random(1);
  const EstateCase cases[] = {make_case(random, CONVOY_ESTATE_TWEAES_128, 5, 0),
                              make_case(random, CONVOY_ESTATE_TWEAES_128, 130, 0)};
  Data tags(kCount * estate::kBlockSize);
  std::vector<estate::Message> messages(kCount);
  std::vector<convoy_status> results(kCount);
  for (std::size_t i = 0; i < kCount; ++i) {
    const EstateCase& one = cases[i % 3 == 0];
    messages[i] = {one.key.data(),
                   one.nonce.data(),
                   one.aad.data(),
                   one.aad.size(),
                   nullptr,
                   nullptr,
                   0,
                   &tags[i * estate::kBlockSize]};
  }
  ASSERT_EQ(convoy_estate_seal(CONVOY_ESTATE_TWEAES_128, messages.data(), kCount, results.data()), CONVOY_OK);
  for (std::size_t i = 0; i < kCount; ++i) {
    ASSERT_TRUE(results[i] == CONVOY_OK &&
                std::memcmp(messages[i].tag, cases[i % 3 == 0].tag.data(), estate::kBlockSize) == 0)
        << i;
  }
}

}  // namespace
}  // namespace convoy::test
