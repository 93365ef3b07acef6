// A Curve over any field: it reads the tables' entries onto the lanes, has them summed, and compares the sums.
#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/base/scratch.h"
#include "core/p256/cpu/curve.h"
#include "core/p256/cpu/euclid.h"
#include "core/p256/cpu/halved_scalars.h"
#include "core/p256/cpu/summing.h"

namespace convoy::p256 {

template <class Field>
class CurveOver final : public Curve {
  using Element = typename Field::Element;
  using Tools = Elements<Field>;
  using Points = Formulas<Field>;
  using Affine = typename Points::Affine;
  using Jacobian = typename Points::Jacobian;
  using Xyzz = typename Points::Xyzz;
  static constexpr std::size_t kLanes = Field::kLanes;

 public:
  const char* name() const override { return Field::kName; }
  std::size_t lanes() const override { return kLanes; }

  // p is 3 modulo 4, so a root is the power (p + 1) / 4 = (((2^32 - 1) * 2^32 + 1) * 2^96 + 1) * 2^94.
  void take_square_roots(std::span<U256> values) const override {
    for (std::size_t first = 0; first < values.size(); first += kLanes) {
      const auto value = [&](std::size_t i) { return &values[i]; };
      Element base;
      Tools::load(base, first, values.size(), value);
      Tools::multiply_by(base, Tools::kRSquared);
      Element power = base;
      for (int ones = 1; ones < 32; ones *= 2) {
        const Element factor = power;
        square_repeatedly(power, ones);
        power = power * factor;
      }
      for (const int shift : {32, 96}) {
        square_repeatedly(power, shift);
        power = power * base;
      }
      square_repeatedly(power, 94);
      Tools::multiply_by(power, Tools::kPlainOne);
      Tools::store(power, first, values.size(), value);
    }
  }

  void write_powers_var(std::span<const PublicKey> keys, std::span<Point* const> places) const override {
    const auto z = scratch_for<U256>(places.size());
    write_jacobian_powers(keys, places, z.get());
    make_affine_var(places, z.get());
  }

  void add_pairs_var(std::span<const Addition> additions) const override {
    const std::size_t size = additions.size(), count = Tools::groups_of(size);
    const auto points = scratch_for<Affine>(2 * count);
    const auto scratch = scratch_for<Element>(count);
    for (std::size_t i = 0; i < count; ++i) {
      load(points[i], i * kLanes, size, [&](std::size_t j) { return additions[j].a; });
      load(points[count + i], i * kLanes, size, [&](std::size_t j) { return additions[j].b; });
    }
    require(Summing<Field>::add_affine(&points[0], &points[count], count, scratch.get(), divide_unless_zero_var));
    for (std::size_t i = 0; i < count; ++i) {
      store(points[i], i * kLanes, size, [&](std::size_t j) { return additions[j].sum; });
    }
  }

  Match match_one_var(std::span<const Term> terms, const U256& r) const override {
    Xyzz sum;
    Summing<Field>::add_rows(sum, terms.size() / kLanes,
                             [&](Element& x, Element& y, std::size_t row) { load_var(x, y, &terms[row * kLanes]); });
    if constexpr (kLanes == 8) {
      Points::template add_across_lanes<4, false>(sum);
      if (terms.size() % kLanes != 0) add_on_both_halves_var(sum, terms.last<4>());
    }
    if constexpr (kLanes >= 4) {
      Points::template add_across_lanes<2, false>(sum);
      Points::template add_across_lanes<1, true>(sum);
    }
    Match match = Match::kUnknown;
    compare_var(sum, {&r, 1}, &match);
    return match;
  }

  bool match_many_var(const Sums& sums) const override {
    const std::size_t groups = sums.r.size() / kLanes, rows = sums.terms.size() / sums.r.size();
    const auto points = scratch_for<Affine>(rows * groups);
    const auto scratch = scratch_for<Element>(rows / 2 * groups);
    for (std::size_t i = 0; i < rows * groups; ++i) load_var(points[i].x, points[i].y, &sums.terms[i * kLanes]);
    return Summing<Field>::add_groups(points.get(), rows, groups, scratch.get(), kWorthAnInversion,
                                      divide_unless_zero_var, [&](std::size_t group, const Xyzz& sum) {
                                        const std::size_t first = group * kLanes;
                                        compare_var(sum, sums.r.subspan(first, kLanes), &sums.matches[first]);
                                      });
  }

  void match_with_doubling_var(Layout digits, const Sums& sums) const override {
    const std::size_t stride = sums.r.size();
    const auto state = scratch_for<Ladder>(1);
    auto& [multiple, sum, point] = state[0];
    for (std::size_t first = 0; first < stride; first += kLanes) {
      load_var(multiple.x, multiple.y, &sums.terms[(digits.rows - 1) * stride + first]);
      Tools::broadcast(multiple.z, Tools::kOne);
      multiple.zz = multiple.z;
      for (unsigned row = digits.rows - 1; row-- > 0;) {
        load_var(point.x, point.y, &sums.terms[row * stride + first]);
        Points::double_point(multiple, digits.width(row));
        Points::add(multiple, point);
      }
      sum.x = multiple.x;
      sum.y = multiple.y;
      sum.zz = multiple.zz;
      sum.zzz = sum.zz * multiple.z;
      for (std::size_t term = digits.rows * stride + first; term < sums.terms.size(); term += stride) {
        prefetch_var(sums.terms, term + stride);
        load_var(point.x, point.y, &sums.terms[term]);
        Points::add(sum, point);
      }
      compare_var(sum, sums.r.subspan(first, kLanes), &sums.matches[first]);
    }
  }

  void match_halved_var(std::span<const HalvedSum> sums, std::span<Match> matches) const override {
    if constexpr (kLanes >= 4) {
      struct State {
        HalvedScalars<Field> halved;
        Xyzz sum;
      };
      const auto state = scratch_for<State>(1);
      auto& [halved, sum] = state[0];
      halved.start(sums);
      halved.multiply_var(sums);
      sum_on_four_lanes_var(sum, sums);
      halved.compare_var(sum, matches);
    } else {
      std::ranges::fill(matches, Match::kUnknown);
    }
  }

  // Leaves the sum of each signature's terms on all four of its lanes.
  static void sum_on_four_lanes_var(Xyzz& sum, std::span<const HalvedSum> sums) {
    Summing<Field>::add_rows(sum, sums[0].terms.size() / 4, [&](Element& x, Element& y, std::size_t row) {
      std::array<Term, kLanes> terms;
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        terms[lane] = HalvedScalars<Field>::sum_on(sums, lane).terms[4 * row + lane % 4];
      }
      load_var(x, y, terms.data());
    });
    Points::template add_across_lanes<2, false>(sum);
    Points::template add_across_lanes<1, false>(sum);
  }

 private:
  static constexpr std::size_t kWorthAnInversion = 20;  // Additions.

  struct Ladder {
    Jacobian multiple;
    Xyzz sum;
    Affine point;
  };

  static void require(bool is_invertible) {
    if (!is_invertible) throw std::logic_error("a multiple of a P-256 key is the point at infinity");
  }

  static bool divide_unless_zero_var(const U256& numerator, U256& value) {
    if (number::is_zero(value)) return false;
    value = divide_var(numerator, value, kModP);
    return true;
  }

  [[gnu::always_inline]] static void prefetch_var(std::span<const Term> terms, std::size_t first) {
    if (first + kLanes > terms.size()) return;
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kLanes; ++lane) __builtin_prefetch(&terms[first + lane].point());
  }

  template <class At>
  static void load(Affine& out, std::size_t first, std::size_t end, const At& at) {
    Tools::load(out.x, first, end, [&](std::size_t i) { return &at(i)->x; });
    Tools::load(out.y, first, end, [&](std::size_t i) { return &at(i)->y; });
  }
  template <class Coordinates, class At>
  static void store(const Coordinates& a, std::size_t first, std::size_t end, const At& at) {
    Tools::store(a.x, first, end, [&](std::size_t i) { return &at(i)->x; });
    Tools::store(a.y, first, end, [&](std::size_t i) { return &at(i)->y; });
  }

  [[gnu::noinline, gnu::flatten]] static void load_var(Element& x, Element& y, const Term* terms) {
    Tools::load(x, 0, kLanes, [&](std::size_t lane) { return &terms[lane].point().x; });
    Tools::load(y, 0, kLanes, [&](std::size_t lane) { return &terms[lane].point().y; });
    Field::negate_where_odd(y, &terms->bits);
  }

  [[gnu::noinline]] static void add_on_both_halves_var(Xyzz& sum, std::span<const Term, 4> four) {
    std::array<Term, kLanes> terms;
    for (std::size_t lane = 0; lane < kLanes; ++lane) terms[lane] = four[lane % 4];
    Affine point;
    load_var(point.x, point.y, terms.data());
    Points::add(sum, point);
  }

  [[gnu::noinline, gnu::flatten]] static void square_repeatedly(Element& a, int times) {
    for (int i = 0; i < times; ++i) a = square(a);
  }

  [[gnu::noinline]] static void write_jacobian_powers(std::span<const PublicKey> keys, std::span<Point* const> places,
                                                      U256* z) {
    const std::size_t count = places.size() / keys.size();
    const auto state = scratch_for<Jacobian>(1);
    Jacobian& power = state[0];
    for (std::size_t first = 0; first < keys.size(); first += kLanes) {
      std::array<U256, kLanes> values;
      Tools::load(power.x, first, keys.size(),
                  [&](std::size_t k) { return &(values[k - first] = number_of(keys[k].x)); });
      Tools::load(power.y, first, keys.size(),
                  [&](std::size_t k) { return &(values[k - first] = number_of(keys[k].y)); });
      Tools::multiply_by(power.x, Tools::kRSquared);
      Tools::multiply_by(power.y, Tools::kRSquared);
      Tools::broadcast(power.z, Tools::kOne);
      power.zz = power.z;
      for (std::size_t i = 0; i < count; ++i) {
        if (i > 0) Points::double_point(power, 1);
        store(power, first, keys.size(), [&](std::size_t k) { return places[k * count + i]; });
        Tools::store(power.z, first, keys.size(), [&](std::size_t k) { return &z[k * count + i]; });
      }
    }
  }

  [[gnu::noinline]] static void make_affine_var(std::span<Point* const> places, const U256* z) {
    const std::size_t size = places.size(), groups = Tools::groups_of(size);
    const auto place = [&](std::size_t i) { return places[i]; };
    const auto denominator = [&](Element& out, std::size_t group) {
      Tools::load(out, group * kLanes, size, [&](std::size_t i) { return &z[i]; });
    };
    const auto inverses = scratch_for<Element>(groups);
    const auto one = [](Element& out, std::size_t /*group*/) { Tools::broadcast(out, Tools::kOne); };
    const auto scale = [&](std::size_t group) {
      Element& inverse = inverses[group];
      Affine point;
      load(point, group * kLanes, size, place);
      point.y = point.y * inverse;
      inverse = square(inverse);
      point.x = point.x * inverse;
      point.y = point.y * inverse;
      store(point, group * kLanes, size, place);
    };
    require(Tools::divide_all(groups, inverses.get(), one, denominator, divide_unless_zero_var, scale));
  }

  // x / zz is r modulo n if it is r, or r + n where that is below p. Takes as many lanes as there are r.
  [[gnu::noinline]] static void compare_var(const Xyzz& sum, std::span<const U256> r, Match* matches) {
    const std::array<bool, kLanes> is_infinite = Field::are_zero(sum.zz), is_r = has_x(sum, r);
    for (std::size_t lane = 0; lane < r.size(); ++lane) {
      bool is_match = is_r[lane];
      if (has_second_x(r[lane])) {
        U256 second;
        number::add(second, r[lane], kN);
        is_match |= has_x(sum, {&second, 1})[lane];
      }
      matches[lane] = is_infinite[lane] ? Match::kUnknown : is_match ? Match::kYes : Match::kNo;
    }
  }

  [[gnu::noinline]] static std::array<bool, kLanes> has_x(const Xyzz& sum, std::span<const U256> x) {
    Element difference, one;
    Tools::load(difference, 0, x.size(), [&](std::size_t lane) { return &x[lane]; });
    Tools::broadcast(one, Tools::kPlainOne);
    difference = difference * sum.zz - sum.x * one;
    return Field::are_zero(difference);
  }
};

}  // namespace convoy::p256
