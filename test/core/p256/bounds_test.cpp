// Proves that no limb or column of the vector code can overflow, by running that very code over intervals. Its control
// flow depends only on sizes, so one run for each size covers all inputs. Halved scalars are proved by induction.
#include <gtest/gtest.h>

#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "core/p256/cpu/batch.h"
#include "core/p256/cpu/curve_over.h"
#include "core/p256/sign/signing_lanes.h"
#include "core/p256/sign/sums.h"
#include "test/core/p256/intervals.h"

namespace convoy::p256 {
namespace {

using test::Intervals29, test::Intervals52;

template <class Field>
class P256Bounds : public testing::Test {
 protected:
  // An r so small that r + n is tried too.
  Sums sums(std::size_t count, std::size_t terms) {
    terms_.assign(count * terms, Term::of(&point_, false));
    r_.assign(count, {1});
    matches_.resize(count);
    return {terms_, r_, matches_};
  }

  const CurveOver<Field> curve_{};
  Point point_{};
  std::vector<Term> terms_;
  std::vector<U256> r_;
  std::vector<Match> matches_;
};

using Fields = testing::Types<Intervals29, Intervals52>;
TYPED_TEST_SUITE(P256Bounds, Fields);

constexpr std::array kGeneratorLayouts = {kFirstGeneratorLayout, kWideGeneratorLayout};

TYPED_TEST(P256Bounds, HoldForEverySumUnderTables) {
  for (const Layout generator : kGeneratorLayouts) {
    for (const Layout key : {kFirstKeyLayout, kMiddleKeyLayout, kWideKeyLayout, generator}) {
      const std::size_t terms = key.rows + generator.rows;
      EXPECT_NO_THROW(this->curve_.match_one_var(this->sums(1, terms).terms, {1})) << terms;
      for (std::size_t count = TypeParam::kLanes; count <= kFullBatch; count += TypeParam::kLanes) {
        EXPECT_NO_THROW(EXPECT_TRUE(this->curve_.match_many_var(this->sums(count, terms)))) << terms << ", " << count;
      }
    }
  }
}

TYPED_TEST(P256Bounds, HoldForNewKeys) {
  for (const Layout generator : kGeneratorLayouts) {
    const Sums all = this->sums(TypeParam::kLanes, SingleRows::kLayout.rows + generator.rows);
    EXPECT_NO_THROW(this->curve_.match_with_doubling_var(SingleRows::kLayout, all));
  }
  U256 value = {};
  EXPECT_NO_THROW(this->curve_.take_square_roots({&value, 1}));
}

// Entries are stored below p, so each step of building starts afresh, whatever the layout.
TYPED_TEST(P256Bounds, HoldForBuildingTables) {
  EXPECT_NO_THROW(Table(kFirstKeyLayout).build(this->curve_, kGenerator, 4096));
  EXPECT_NO_THROW(SingleRows(this->curve_, std::vector(kFullBatch, kGenerator)));
}

// A lookup gives the limbs of some entry, so each point is any entry or its negative.
TYPED_TEST(P256Bounds, HoldForSigning) {
  using Element = typename TypeParam::Element;
  constexpr std::size_t kLanes = TypeParam::kLanes, kRows = signing_layout(Spread::kBatch, kLanes).rows;
  const auto load = [](Element& x, Element& y, std::size_t /*step*/) {
    TypeParam::load(x, {});
    TypeParam::load(y, {});
    TypeParam::negate_where_odd(y, nullptr);
  };
  Division beside = {{1}, {1}, kModN};
  EXPECT_NO_THROW(SecretSums<TypeParam>::x_of_one(signing_layout(Spread::kLone, kLanes).rows / kLanes, load, beside));
  for (std::size_t groups = 1; groups <= kMostSigningGroups; ++groups) {
    std::vector<typename Formulas<TypeParam>::Affine> points(kRows * groups);
    for (auto& [x, y] : points) load(x, y, 0);
    std::vector<Element> scratch(kRows / 2 * groups);
    std::vector<U256> xs(groups * kLanes);
    EXPECT_NO_THROW(SecretSums<TypeParam>::xs_of_many(points.data(), kRows, scratch.data(), xs, beside)) << groups;
  }
}

// Returns whether that changed the first.
template <class Element>
bool widen(Element& a, const Element& b) {
  bool is_wider = false;
  for (std::size_t i = 0; i < std::size(a.limbs); ++i) {
    const test::Intervals both = hull(a.limbs[i], b.limbs[i]);
    is_wider |= std::exchange(a.limbs[i], both) != both;
  }
  return is_wider;
}

// It widens the point until no digit of any width, with any entry, can take it further.
TYPED_TEST(P256Bounds, HoldForHalvedScalarsOfAnyLength) {
  using Halved = HalvedScalars<TypeParam>;
  using Element = typename TypeParam::Element;
  const auto halved = std::make_unique<Halved>();
  halved->start(std::array{HalvedSum{}});
  Element entry = halved->entries[0];
  for (const Element& each : halved->entries) widen(entry, each);
  halved->begin_with(entry);
  Element x_w = halved->x_w, y_z = halved->y_z;
  int rounds = 0;
  for (bool is_wider = true; std::exchange(is_wider, false);) {
    ASSERT_LT(++rounds, 200);
    for (unsigned width = 1; width <= Halved::kWidth; ++width) {
      halved->x_w = x_w;
      halved->y_z = y_z;
      halved->double_point(width);
      halved->add(entry);
      is_wider |= widen(x_w, halved->x_w);
      is_wider |= widen(y_z, halved->y_z);
    }
  }

  for (const Layout generator : kGeneratorLayouts) {
    typename Formulas<TypeParam>::Xyzz sum;
    CurveOver<TypeParam>::sum_on_four_lanes_var(sum,
                                                std::array{HalvedSum{.terms = this->sums(1, generator.rows).terms}});
    halved->x_w = x_w;
    halved->y_z = y_z;
    EXPECT_NO_THROW(halved->compare_var(sum, this->matches_));
  }
}

// Storing begins in the same way as testing for 0.
TYPED_TEST(P256Bounds, AnyElementShrinksToBetweenMinusPAndP) {
  typename TypeParam::Element a;
  TypeParam::load(a, {});
  const int bits = a.limbs[0].bits;
  const std::int64_t most = (std::int64_t{1} << (bits - 1)) - (std::int64_t{1} << (bits - 8));
  a.limbs[std::size(a.limbs) - 1] = {{-most, most}, TypeParam::kLanes, bits};
  EXPECT_NO_THROW(TypeParam::are_zero(a));
}

TEST(P256BoundsProof, FailsWhereItShouldFor29Bits) {
  Intervals29::Element a, out;
  Intervals29::load(a, {});
  EXPECT_NO_THROW(out = twice(a) * a);
  EXPECT_THROW(out = square(twice(a) + a), std::overflow_error);
  EXPECT_THROW(out = twice(twice(a)) + a, std::overflow_error);
}

TEST(P256BoundsProof, FailsWhereItShouldFor52Bits) {
  Intervals52::Element a, out;
  Intervals52::load(a, {});
  Intervals52::Element large = twice(twice(twice(a)));
  EXPECT_NO_THROW(out = large * a);
  EXPECT_THROW(out = (twice(large) + a) * a, std::overflow_error);
  large.read(a + a);
  EXPECT_THROW(out = large * a, std::overflow_error);
}

}  // namespace
}  // namespace convoy::p256
