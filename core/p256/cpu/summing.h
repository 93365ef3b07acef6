// The orders in which many points are summed. No branch or address here depends on a value, but for what the caller's
// `divide` does: see elements.h.
#pragma once

#include <cstddef>

#include "core/p256/cpu/elements.h"
#include "core/p256/cpu/formulas.h"

namespace convoy::p256 {

template <class Field>
struct Summing {
  using Element = typename Field::Element;
  using Points = Formulas<Field>;
  using Affine = typename Points::Affine;
  using Xyzz = typename Points::Xyzz;

  // Sums two or more rows of points, lane by lane. `load(x, y, row)` gives each.
  template <class Load>
  [[gnu::noinline]] static void add_rows(Xyzz& sum, std::size_t rows, const Load& load) {
    Affine point;
    load(sum.x, sum.y, 0);
    for (std::size_t row = 1; row < rows; ++row) {
      load(point.x, point.y, row);
      row == 1 ? Points::add_second(sum, point) : Points::add(sum, point);
    }
  }

  // a[i] += b[i]. Returns false, changing nothing, if `divide` does: then some two are equal or opposite.
  template <class Divide>
  static bool add_affine(Affine* a, const Affine* b, std::size_t count, Element* slopes, const Divide& divide) {
    const auto rise = [&](Element& out, std::size_t i) { out = b[i].y - a[i].y; };
    const auto run = [&](Element& out, std::size_t i) { out = b[i].x - a[i].x; };
    const auto add = [&](std::size_t i) { Points::add_with_slope(a[i], b[i], slopes[i]); };
    return Elements<Field>::divide_all(count, slopes, rise, run, divide, add);
  }

  // Sums the rows of several groups of lanes. Row r of group g is points[r * groups + g], and `scratch` is half as long
  // as they all are. `use(g, sum)` is given each sum, unless `divide` returns false, and then so does this.
  //
  // An affine addition takes 6 multiplications where a projective one takes 10, if enough of them share an inversion.
  // So the first half of the rows take in the second half, a few times over, and then the rest are added in turn.
  template <class Divide, class Use>
  static bool add_groups(Affine* points, std::size_t rows, std::size_t groups, Element* scratch,
                         std::size_t worth_an_inversion, const Divide& divide, const Use& use) {
    for (int level = 0; level < kMostLevels && rows / 2 * groups >= worth_an_inversion; ++level) {
      const std::size_t pairs = rows / 2;
      rows -= pairs;
      if (!add_affine(&points[0], &points[rows * groups], pairs * groups, scratch, divide)) return false;
    }
    for (std::size_t group = 0; group < groups; ++group) add_in_turn(&points[group], rows, groups, group, use);
    return true;
  }

 private:
  // An affine sum is not reduced, and may be twice as large as its terms. A fourth level would gain about 1%.
  static constexpr int kMostLevels = 3;

  // The formulas keep a small sum small, whatever is added to it, but would make a large one grow. Multiplying by 1
  // makes the first two points small.
  template <class Use>
  [[gnu::noinline]] static void add_in_turn(Affine* points, std::size_t rows, std::size_t stride, std::size_t group,
                                            const Use& use) {
    Xyzz sum;
    broadcast_one(sum.zz);
    sum.x = points[0].x * sum.zz;
    sum.y = points[0].y * sum.zz;
    points[stride].x = points[stride].x * sum.zz;
    Points::add_second(sum, points[stride]);
    for (std::size_t row = 2; row < rows; ++row) Points::add(sum, points[row * stride]);
    use(group, sum);
  }

  static void broadcast_one(Element& out) { Elements<Field>::broadcast(out, Elements<Field>::kOne); }
};

}  // namespace convoy::p256
