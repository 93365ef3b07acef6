// Checks the fields' own lanes for what the proofs and the mutants replace by a model: testing for 0, on which every
// verdict rests, storing, and the signs of factors. The IFMA source runs over its stand-in, compiled for AVX2.
#include <gtest/gtest.h>

#include <cstdlib>

#include "core/p256/cpu/before_region.h"
#include "test/core/p256/signing.h"

namespace convoy::test {

struct Observed {
  std::ptrdiff_t zero_lanes;
  bool is_zero;
  p256::U256 residue;
  p256::U256 product;  // With itself less p, which may have the other sign.
};

}  // namespace convoy::test

CONVOY_BEGIN_AVX2
#include "core/p256/cpu/avx2_field.h"
#include "core/p256/cpu/elements.h"
#include "core/p256/cpu/ifma_field.h"
#include "test/support/ifma_stand_in.h"

namespace convoy::test {
namespace {

// One lane holds times * p + offset, and the others 1.
template <class Field>
Observed observe(int times, const p256::U256& offset, std::size_t lane) {
  using Tools = p256::Elements<Field>;
  const p256::U256 zero = {};
  typename Field::Element a, p;
  Tools::load(a, 0, Field::kLanes, [&](std::size_t i) { return i == lane ? &offset : &Tools::kPlainOne; });
  Tools::load(p, 0, Field::kLanes, [&](std::size_t i) { return i == lane ? &p256::kP : &zero; });
  for (int i = 0; i < std::abs(times); ++i) a = times < 0 ? carried(a - p) : carried(a + p);

  std::array<p256::U256, Field::kLanes> residues, products;
  Tools::store(a, 0, Field::kLanes, [&](std::size_t i) { return &residues[i]; });
  Tools::store(a * (a - p), 0, Field::kLanes, [&](std::size_t i) { return &products[i]; });
  const auto are_zero = Field::are_zero(a);
  return {std::ranges::count(are_zero, true), are_zero[lane], residues[lane], products[lane]};
}

}  // namespace
}  // namespace convoy::test
CONVOY_END_REGION

namespace convoy::test {
namespace {

template <class Field>
void expect_right_near_multiples_of_p() {
  if (best_instruction_set() < InstructionSet::kAvx2) GTEST_SKIP() << "this processor has no AVX2";
  const Number &p = curve_prime(), inverse = Number::power_of_two(Field::kRadixBits).inverse(p);
  std::vector<Number> offsets(Field::kLanes, 0);
  for (int bit = 0; bit < 256; ++bit) {
    offsets.insert(offsets.end(), {Number::power_of_two(bit), p - Number::power_of_two(bit)});
  }
  std::size_t lane = 0;
  for (const int times : {-14, -2, -1, 0, 1, 13}) {
    for (const Number& offset : offsets) {
      const Observed seen = observe<Field>(times, words_of(offset), ++lane % Field::kLanes);
      ASSERT_EQ(seen.is_zero, offset == 0) << times << " p + " << offset.hex();
      ASSERT_EQ(seen.zero_lanes, offset == 0 ? 1 : 0) << times << " p + " << offset.hex();
      ASSERT_EQ(seen.residue, words_of(offset)) << times << " p + " << offset.hex();
      ASSERT_EQ(seen.product, words_of(offset * offset * inverse % p)) << times << " p + " << offset.hex();
    }
  }
}

TEST(P256Field, IsRightNextToMultiplesOfPOnAvx2) { expect_right_near_multiples_of_p<p256::Avx2Field>(); }

TEST(P256Field, IsRightNextToMultiplesOfPOnTheStandInForIfma) {
  expect_right_near_multiples_of_p<p256::IfmaField<IfmaStandIn>>();
}

}  // namespace
}  // namespace convoy::test
