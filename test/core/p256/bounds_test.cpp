// Proves that no limb or column of the vector code can overflow, by running that very code over intervals. Every number
// that it loads is taken to be any 256-bit number, and its control flow depends only on sizes, so one run for each size
// covers all inputs.
#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "core/p256/cpu/curve_over.h"
#include "core/p256/cpu/lane_field.h"
#include "core/p256/cpu/verifier.h"

namespace convoy::p256 {
namespace {

// The true values that any lane may hold. A machine's Wide holds them modulo 2^64, so it may wrap until it is read.
struct Intervals {
  static constexpr const char* kName = "intervals";
  static constexpr std::size_t kLanes = 4;
  using Integer = __int128_t;

  struct Wide {
    Integer least, most;
  };
  struct Limb {
    Integer least, most;
  };

  static constexpr Wide kAnyWord = {0, ~Word{0}};

  static void require(bool holds, const char* what) {
    if (!holds) throw std::overflow_error(what);
  }
  static Limb checked(Integer least, Integer most) {
    require(least >= INT32_MIN && most <= INT32_MAX, "a limb may not fit 32 bits");
    return {least, most};
  }
  static Wide readable(Wide a) {
    require(a.least >= 0 && a.most <= kAnyWord.most, "a column may not fit 64 bits");
    return a;
  }

  static Limb limb(std::int32_t value) { return {value, value}; }
  static Limb add_limbs(Limb a, Limb b) { return checked(a.least + b.least, a.most + b.most); }
  static Limb subtract_limbs(Limb a, Limb b) { return checked(a.least - b.most, a.most - b.least); }
  static Wide multiply(Limb a, Limb b) {
    const auto [least, most] = std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
    return {least, most};
  }

  static Limb signs(const Term* /*terms*/) { return {-1, 0}; }
  static Limb flip(Limb a, Limb /*signs*/, std::int32_t ones) {
    require(ones == -1 || (a.least >= 0 && a.most <= ones), "flipping a limb's bits may not subtract it");
    return checked(std::min(a.least, ones - a.most), std::max(a.most, ones - a.least));
  }
  template <std::size_t kDistance>
  static Limb swap_lanes(Limb a) {
    return a;
  }

  static Wide wide(std::uint64_t value) { return {value, value}; }
  static Wide add(Wide a, Wide b) { return {a.least + b.least, a.most + b.most}; }
  static Wide subtract(Wide a, Wide b) { return {a.least - b.most, a.most - b.least}; }
  static Wide shift_left(Wide a, int bits) { return {readable(a).least << bits, a.most << bits}; }
  static Wide shift_right(Wide a, int bits) { return {readable(a).least >> bits, a.most >> bits}; }
  static Wide funnel(Wide /*low*/, Wide /*high*/, int /*shift*/) { return kAnyWord; }
  static Wide low_bits(Wide /*a*/) { return {0, kLimbMask}; }
  static Wide carry(Wide a) { return shift_right(a, kLimbBits); }
  static Limb low_limb(Wide /*a*/) { return {0, kLimbMask}; }
  static Limb narrow(Wide a, std::uint64_t bias) {
    require(bias % (Word{1} << 32) == 0, "a bias reaches into the limb");
    return checked(a.least - bias, a.most - bias);
  }

  static void load_words(Wide* words, const std::array<const U256*, kLanes>& /*values*/) {
    std::fill_n(words, 4, kAnyWord);
  }

  // What is stored is not 0, so the code goes on wherever it could stop.
  static void store(std::int32_t* out, Limb /*a*/) { std::fill_n(out, 2 * kLanes, 1); }
  static void store_carried(std::int32_t* out, Limb a) {
    require(a.least >= 0 && a.most <= kLimbMask, "an element is stored without being carried");
    store(out, a);
  }

  static Wide pinned(Wide a) { return a; }
  static void forget_loads() {}
};

using Field = LaneField<Intervals>;

class P256Bounds : public testing::Test {
 protected:
  // An r so small that r + n is tried too.
  Sums sums(std::size_t count, std::size_t terms) {
    terms_.assign(count * terms, Term::of(&point_, false));
    r_.assign(count, {1});
    matches_.resize(count);
    return {terms_, r_, matches_};
  }

  static constexpr std::array kGeneratorLayouts = {kFirstGeneratorLayout, kWideGeneratorLayout};
  const CurveOver<Field> curve_{};
  Point point_{};
  std::vector<Term> terms_;
  std::vector<U256> r_;
  std::vector<Match> matches_;
};

TEST_F(P256Bounds, HoldForEverySumUnderTables) {
  for (const Layout generator : kGeneratorLayouts) {
    for (const Layout key : {kFirstKeyLayout, kMiddleKeyLayout, kWideKeyLayout, generator}) {
      const std::size_t terms = key.rows + generator.rows;
      EXPECT_NO_THROW(curve_.match_one(sums(1, terms).terms, {1})) << terms;
      for (std::size_t groups = 1; groups <= kFullBatch / curve_.lanes(); ++groups) {
        EXPECT_NO_THROW(EXPECT_TRUE(curve_.match_many(sums(groups * curve_.lanes(), terms))))
            << terms << ", " << groups;
      }
    }
  }
}

TEST_F(P256Bounds, HoldForNewKeys) {
  for (const Layout generator : kGeneratorLayouts) {
    const Sums all = sums(curve_.lanes(), SingleRows::kLayout.rows + generator.rows);
    EXPECT_NO_THROW(curve_.match_with_doubling(SingleRows::kLayout, all));
  }
  U256 value = {};
  EXPECT_NO_THROW(curve_.take_square_roots({&value, 1}));
}

// Entries are stored below p, so each step of building starts afresh, whatever the layout.
TEST_F(P256Bounds, HoldForBuildingTables) {
  EXPECT_NO_THROW(Table(kFirstKeyLayout).build(curve_, kGenerator, 4096));
  EXPECT_NO_THROW(SingleRows(curve_, std::vector(kFullBatch, kGenerator)));
}

TEST_F(P256Bounds, TheProofFailsWhereItShould) {
  Field::Element a, twice, thrice, out;
  Field::load(a, {});
  Field::add(twice, a, a);
  Field::add(thrice, twice, a);
  EXPECT_NO_THROW(Field::multiply(out, twice, a));
  EXPECT_THROW(Field::square(out, thrice), std::overflow_error);
  EXPECT_THROW(Field::store({}, twice, 0), std::overflow_error);
  EXPECT_THROW(Field::add(out, thrice, twice), std::overflow_error);
}

}  // namespace
}  // namespace convoy::p256
