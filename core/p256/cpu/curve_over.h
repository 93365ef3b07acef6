// A Curve over either field: the order in which points are added, and the inversions that they share. It is only
// templates, like lane_field.h.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

#include "core/p256/cpu/curve.h"
#include "core/p256/cpu/formulas.h"

namespace convoy::p256 {

template <class Field>
class CurveOver final : public Curve {
  using Points = Formulas<Field>;
  using Element = typename Field::Element;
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
      Element base, power, factor;
      load(base, first, values.size(), value);
      multiply_by(base, kRSquared);
      power = base;
      for (int ones = 1; ones < 32; ones *= 2) {
        factor = power;
        square_repeatedly(power, ones);
        Field::multiply(power, power, factor);
      }
      for (const int shift : {32, 96}) {
        square_repeatedly(power, shift);
        Field::multiply(power, power, base);
      }
      square_repeatedly(power, 94);
      multiply_by(power, kPlainOne);
      store(power, first, values.size(), value);
    }
  }

  void write_powers(std::span<const PublicKey> keys, std::span<Point* const> places) const override {
    const auto z = allocate<U256>(places.size());
    write_jacobian_powers(keys, places, z.get());
    make_affine(places, z.get());
  }

  void add_pairs(std::span<const Addition> additions) const override {
    const std::size_t size = additions.size(), count = groups_of(size);
    const auto points = allocate<Affine>(2 * count);
    const auto scratch = allocate<Element>(count);
    for (std::size_t i = 0; i < count; ++i) {
      load(points[i], i * kLanes, size, [&](std::size_t j) { return additions[j].a; });
      load(points[count + i], i * kLanes, size, [&](std::size_t j) { return additions[j].b; });
    }
    require(add_affine(&points[0], &points[count], count, scratch.get()));
    for (std::size_t i = 0; i < count; ++i) {
      store(points[i], i * kLanes, size, [&](std::size_t j) { return additions[j].sum; });
    }
  }

  Match match_one(std::span<const Term> terms, const U256& r) const override {
    Xyzz sum;
    Affine point;
    load(sum.x, sum.y, &terms[0]);
    for (std::size_t first = kLanes; first < terms.size(); first += kLanes) {
      load(point.x, point.y, &terms[first]);
      first == kLanes ? Points::add_second(sum, point) : Points::add(sum, point);
    }
    static_assert(kLanes == 1 || kLanes == 4);
    if constexpr (kLanes == 4) {
      Points::template add_across_lanes<1, false>(sum, point);
      Points::template add_across_lanes<2, true>(sum, point);
    }
    Match match = Match::kUnknown;
    compare(sum, point, {&r, 1}, &match);
    return match;
  }

  // An affine addition takes 6 multiplications where a projective one takes 10, if enough of them share an inversion.
  // So the first half of every sum's terms take in the second half, a few times over, and then the rest are added in
  // turn.
  bool match_many(const Sums& sums) const override {
    const std::size_t groups = sums.r.size() / kLanes;
    std::size_t terms = sums.terms.size() / sums.r.size();
    const auto points = allocate<Affine>(terms * groups);
    const auto scratch = allocate<Element>(terms / 2 * groups);
    for (std::size_t i = 0; i < terms * groups; ++i) {
      prefetch(sums.terms, i * kLanes + kTermsAhead);
      load(points[i].x, points[i].y, &sums.terms[i * kLanes]);
    }

    for (int level = 0; level < kMostLevels && terms / 2 * groups >= kWorthAnInversion; ++level) {
      const std::size_t pairs = terms / 2;
      terms -= pairs;
      if (!add_affine(&points[0], &points[terms * groups], pairs * groups, scratch.get())) return false;
    }
    for (std::size_t group = 0; group < groups; ++group) {
      add_in_turn(&points[group], terms, groups, sums.r.subspan(group * kLanes, kLanes), &sums.matches[group * kLanes]);
    }
    return true;
  }

  void match_with_doubling(Layout digits, const Sums& sums) const override {
    const std::size_t stride = sums.r.size();
    const auto state = allocate<Ladder>(1);
    auto& [multiple, sum, point] = state[0];
    for (std::size_t first = 0; first < stride; first += kLanes) {
      load(multiple.x, multiple.y, &sums.terms[(digits.rows - 1) * stride + first]);
      broadcast(multiple.z, kR);
      for (unsigned row = digits.rows - 1; row-- > 0;) {
        for (unsigned bit = digits.width(row); bit > 0; --bit) Points::double_point(multiple);
        load(point.x, point.y, &sums.terms[row * stride + first]);
        Points::add(multiple, point);
      }
      sum.x = multiple.x;
      sum.y = multiple.y;
      Field::square(sum.zz, multiple.z);
      Field::multiply(sum.zzz, sum.zz, multiple.z);
      for (std::size_t term = digits.rows * stride + first; term < sums.terms.size(); term += stride) {
        prefetch(sums.terms, term + stride);
        load(point.x, point.y, &sums.terms[term]);
        Points::add(sum, point);
      }
      compare(sum, point, sums.r.subspan(first, kLanes), &sums.matches[first]);
    }
  }

 private:
  static constexpr U256 kPlainOne = {1};
  static constexpr U256 kR = power_of_two(Field::kRadixBits, kP);
  static constexpr U256 kRSquared = power_of_two(2 * Field::kRadixBits, kP);

  // An affine sum is not reduced, and may be twice as large as its terms. A fourth level would gain about 1%.
  static constexpr int kMostLevels = 3;
  static constexpr std::size_t kWorthAnInversion = 20;  // Additions.

  // A batch's entries are fetched this far ahead of their use. Asked for all at once, they would push each other out of
  // the first-level cache.
  static constexpr std::size_t kTermsAhead = 32;

  struct Ladder {
    Jacobian multiple;
    Xyzz sum;
    Affine point;
  };

  template <class Value>
  static std::unique_ptr<Value[]> allocate(std::size_t count) {
    return std::make_unique_for_overwrite<Value[]>(count);
  }

  static void require(bool is_invertible) {
    if (!is_invertible) throw std::logic_error("a multiple of a P-256 key is the point at infinity");
  }

  [[gnu::always_inline]] static void prefetch(std::span<const Term> terms, std::size_t first) {
    for (std::size_t i = first; i < std::min(first + kLanes, terms.size()); ++i) __builtin_prefetch(&terms[i].point());
  }

  static std::size_t groups_of(std::size_t count) { return (count + kLanes - 1) / kLanes; }

  // at(first), at(first + 1) and so on, one for each lane. Lanes that would reach `end` repeat the last.
  template <class Pointer, class At>
  [[gnu::always_inline]] static std::array<Pointer, kLanes> for_lanes(std::size_t first, std::size_t end,
                                                                      const At& at) {
    std::array<Pointer, kLanes> pointers;
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < kLanes; ++lane) pointers[lane] = at(std::min(first + lane, end - 1));
    return pointers;
  }

  template <class At>
  static void load(Element& out, std::size_t first, std::size_t end, const At& at) {
    Field::load(out, for_lanes<const U256*>(first, end, at));
  }
  template <class At>
  static void store(const Element& a, std::size_t first, std::size_t end, const At& at) {
    Field::store(for_lanes<U256*>(first, end, at), a, std::min(kLanes, end - first));
  }
  template <class At>
  static void load(Affine& out, std::size_t first, std::size_t end, const At& at) {
    load(out.x, first, end, [&](std::size_t i) { return &at(i)->x; });
    load(out.y, first, end, [&](std::size_t i) { return &at(i)->y; });
  }
  template <class Coordinates, class At>
  requires requires(Coordinates a) { a.y; }
  static void store(const Coordinates& a, std::size_t first, std::size_t end, const At& at) {
    store(a.x, first, end, [&](std::size_t i) { return &at(i)->x; });
    store(a.y, first, end, [&](std::size_t i) { return &at(i)->y; });
  }

  [[gnu::noinline]] static void load(Element& x, Element& y, const Term* terms) {
    Field::load(x, for_lanes<const U256*>(0, kLanes, [&](std::size_t lane) { return &terms[lane].point().x; }));
    Field::load(y, for_lanes<const U256*>(0, kLanes, [&](std::size_t lane) { return &terms[lane].point().y; }));
    Field::take_signs(y, terms);
  }

  [[gnu::noinline]] static void broadcast(Element& out, const U256& value) {
    load(out, 0, 1, [&](std::size_t) { return &value; });
  }

  [[gnu::noinline]] static void multiply_by(Element& a, const U256& value) {
    Element factor;
    broadcast(factor, value);
    Field::multiply(a, a, factor);
  }

  static void square_repeatedly(Element& a, int times) {
    for (int i = 0; i < times; ++i) Field::square(a, a);
  }

  static std::array<U256, kLanes> residues(const Element& a, std::size_t lanes = kLanes) {
    std::array<U256, kLanes> values;
    store(a, 0, lanes, [&](std::size_t lane) { return &values[lane]; });
    return values;
  }

  // Returns false if a lane holds 0.
  [[gnu::noinline]] static bool invert(Element& a) {
    std::array<U256, kLanes> values = residues(a), scratch;
    for (const U256& value : values) {
      if (number::is_zero(value)) return false;
    }
    divide_all(kRSquared, values, kModP, scratch.data());
    load(a, 0, kLanes, [&](std::size_t lane) { return &values[lane]; });
    return true;
  }

  // Montgomery's trick. `value(out, i)` gives the ith of `count` elements, and `use(i, inverse)` is called for each
  // from the last to the first. Returns false, without calling it, if any is 0 in any lane.
  template <class Value, class Use>
  static bool invert_all(std::size_t count, Element* scratch, const Value& value, const Use& use) {
    Element inverse, next;
    broadcast(scratch[0], kR);
    for (std::size_t i = 0; i < count; ++i) {
      value(next, i);
      Field::multiply(i + 1 < count ? scratch[i + 1] : inverse, scratch[i], next);
    }
    if (!invert(inverse)) return false;
    for (std::size_t i = count; i-- > 0;) {
      value(next, i);
      Field::multiply(scratch[i], scratch[i], inverse);
      Field::multiply(inverse, inverse, next);
      use(i, scratch[i]);
    }
    return true;
  }

  // a[i] += b[i]. Returns false, changing nothing, if any two are equal or opposite.
  [[gnu::noinline]] static bool add_affine(Affine* a, const Affine* b, std::size_t count, Element* scratch) {
    const auto run = [&](Element& out, std::size_t i) { Field::subtract(out, b[i].x, a[i].x); };
    return invert_all(count, scratch, run, [&](std::size_t i, Element& slope) {
      Field::subtract(a[i].y, b[i].y, a[i].y);
      Field::multiply(slope, slope, a[i].y);
      Points::add_with_slope(a[i], b[i], slope);
    });
  }

  // Compares the sum of points[0], points[stride] and so on.
  [[gnu::noinline]] static void add_in_turn(Affine* points, std::size_t count, std::size_t stride,
                                            std::span<const U256> r, Match* matches) {
    // The formulas keep a small sum small, whatever is added to it, but would make a large one grow. Multiplying by 1
    // makes the first two points small.
    Xyzz sum;
    broadcast(sum.zz, kR);
    Field::multiply(sum.x, points[0].x, sum.zz);
    Field::multiply(points[stride].x, points[stride].x, sum.zz);
    sum.y = points[0].y;
    Points::add_second(sum, points[stride]);
    for (std::size_t i = 2; i < count; ++i) Points::add(sum, points[i * stride]);
    compare(sum, points[0], r, matches);
  }

  [[gnu::noinline]] static void write_jacobian_powers(std::span<const PublicKey> keys, std::span<Point* const> places,
                                                      U256* z) {
    const std::size_t count = places.size() / keys.size();
    for (std::size_t first = 0; first < keys.size(); first += kLanes) {
      Jacobian power;
      std::array<U256, kLanes> values;
      load(power.x, first, keys.size(), [&](std::size_t k) { return &(values[k - first] = number_of(keys[k].x)); });
      load(power.y, first, keys.size(), [&](std::size_t k) { return &(values[k - first] = number_of(keys[k].y)); });
      multiply_by(power.x, kRSquared);
      multiply_by(power.y, kRSquared);
      broadcast(power.z, kR);
      for (std::size_t i = 0; i < count; ++i) {
        if (i > 0) Points::double_point(power);
        store(power, first, keys.size(), [&](std::size_t k) { return places[k * count + i]; });
        store(power.z, first, keys.size(), [&](std::size_t k) { return &z[k * count + i]; });
      }
    }
  }

  [[gnu::noinline]] static void make_affine(std::span<Point* const> places, const U256* z) {
    const std::size_t size = places.size();
    const auto place = [&](std::size_t i) { return places[i]; };
    const auto denominator = [&](Element& out, std::size_t group) {
      load(out, group * kLanes, size, [&](std::size_t i) { return &z[i]; });
    };
    const auto scratch = allocate<Element>(groups_of(size));
    require(invert_all(groups_of(size), scratch.get(), denominator, [&](std::size_t group, Element& inverse) {
      Affine point;
      load(point, group * kLanes, size, place);
      Field::multiply(point.y, point.y, inverse);
      Field::square(inverse, inverse);
      Field::multiply(point.x, point.x, inverse);
      Field::multiply(point.y, point.y, inverse);
      store(point, group * kLanes, size, place);
    }));
  }

  // x / zz is r modulo n if it is r, or r + n where that is below p. Takes as many lanes as there are r.
  [[gnu::noinline]] static void compare(const Xyzz& sum, Affine& scratch, std::span<const U256> r, Match* matches) {
    std::array<U256, kLanes> candidates = residues(sum.zz, r.size());
    for (std::size_t lane = 0; lane < r.size(); ++lane) {
      matches[lane] = number::is_zero(candidates[lane]) ? Match::kUnknown : Match::kNo;
    }
    look_for(sum, scratch, r, matches);
    bool has_second = false;
    for (std::size_t lane = 0; lane < r.size(); ++lane) {
      const bool fits = number::add(candidates[lane], r[lane], kN) == 0 && number::is_below(candidates[lane], kP);
      if (!fits) candidates[lane] = r[lane];
      has_second |= fits;
    }
    if (has_second) look_for(sum, scratch, {candidates.data(), r.size()}, matches);
  }

  [[gnu::noinline]] static void look_for(const Xyzz& sum, Affine& scratch, std::span<const U256> x, Match* matches) {
    Element &difference = scratch.x, &one = scratch.y;
    load(difference, 0, x.size(), [&](std::size_t lane) { return &x[lane]; });
    broadcast(one, kPlainOne);
    Field::multiply_minus_product(difference, difference, sum.zz, sum.x, one);
    const std::array<U256, kLanes> differences = residues(difference, x.size());
    for (std::size_t lane = 0; lane < x.size(); ++lane) {
      if (matches[lane] == Match::kNo && number::is_zero(differences[lane])) matches[lane] = Match::kYes;
    }
  }
};

}  // namespace convoy::p256
