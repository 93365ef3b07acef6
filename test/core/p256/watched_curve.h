// Counts the exceptional sums that a curve meets, and can make one of its functions go wrong.
#pragma once

#include <algorithm>
#include <functional>

#include "core/p256/cpu/curve.h"

namespace convoy::test {

class WatchedCurve final : public p256::Curve {
 public:
  using Match = p256::Match;
  enum Function { kNone, kRoots, kPowers, kPairs, kOne, kMany, kDoubling, kHalved, kAllPowers };

  explicit WatchedCurve(const Curve& curve) : curve_(curve) {}

  const char* name() const override { return curve_.name(); }
  std::size_t lanes() const override { return curve_.lanes(); }

  void take_square_roots(std::span<p256::U256> values) const override {
    if (broken != kRoots) curve_.take_square_roots(values);
  }
  void write_powers_var(std::span<const p256::PublicKey> keys, std::span<p256::Point* const> places) const override {
    curve_.write_powers_var(keys, places);
    if (after_powers) after_powers(places);
    if (broken == kPowers) places[0]->y[1] ^= 1;
    for (p256::Point* place : broken == kAllPowers ? places : places.first(0)) *place = {};
  }
  void add_pairs_var(std::span<const p256::Addition> additions) const override {
    curve_.add_pairs_var(additions);
    for (const p256::Addition& addition : additions) addition.sum->y[1] ^= broken == kPairs ? 1 : 0;
  }
  Match match_one_var(std::span<const p256::Term> terms, const p256::U256& r) const override {
    Match match = curve_.match_one_var(terms, r);
    watch(kOne, {&match, 1});
    return match;
  }
  bool match_many_var(const p256::Sums& sums) const override {
    if (!curve_.match_many_var(sums)) return ++exceptions, false;
    watch(kMany, sums.matches);
    return true;
  }
  void match_with_doubling_var(p256::Layout digits, const p256::Sums& sums) const override {
    curve_.match_with_doubling_var(digits, sums);
    ++whole_ladders;
    watch(kDoubling, sums.matches);
  }
  void match_halved_var(std::span<const p256::HalvedSum> sums, std::span<Match> matches) const override {
    curve_.match_halved_var(sums, matches);
    watch(kHalved, matches);
  }

  Function broken = kNone;
  std::function<void(std::span<p256::Point* const> places)> after_powers;
  mutable int times_to_give_up = 0;
  mutable int whole_ladders = 0;
  mutable std::ptrdiff_t exceptions = 0;

 private:
  void watch(Function function, std::span<Match> matches) const {
    if (times_to_give_up-- > 0) std::ranges::fill(matches, Match::kUnknown);
    exceptions += std::ranges::count(matches, Match::kUnknown);
    if (broken == function) std::ranges::fill(matches, Match::kYes);
  }

  const Curve& curve_;
};

}  // namespace convoy::test
