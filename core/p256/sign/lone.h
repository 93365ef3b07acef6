// Multiplies a point by one nonce. Each lane sums some of the table's rows, and every entry of each row is read.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>

#include "core/p256/sign/nonces.h"
#include "core/p256/sign/signing_lanes.h"
#include "core/p256/sign/sums.h"

namespace convoy::p256 {

template <class Field>
class LoneLanes final : public SigningLanes {
  using Element = typename Field::Element;
  using Lanes = typename Field::Lanes;
  using Limb = typename Lanes::Limb;
  static constexpr std::size_t kLanes = Field::kLanes;
  static constexpr Layout kLayout = signing_layout(Spread::kLone, kLanes);
  static_assert(kLayout.rows % kLanes == 0);

 public:
  LoneLanes(const Curve& curve, const PublicKey& point) : entries_(multiples_var(curve, point, kLayout)) {}

  std::size_t capacity() const override { return 1; }

  void hash(std::span<const engine::Item> items, U256* nonces) const override {
    Nonces<Lanes, Word>::hash(items, nonces);
  }

  void multiply(std::span<const U256> nonces, U256* xs, Division& beside) const override {
    Reader reader = {OddDigits(nonces[0]), entries_.get()};
    const auto load = [&](Element& x, Element& y, std::size_t /*step*/) { reader.load_next_rows(x, y); };
    xs[0] = SecretSums<Field>::x_of_one(kLayout.rows / kLanes, load, beside);
  }

 private:
  // Goes through the table from its first row.
  struct Reader {
    [[gnu::noinline, gnu::flatten]] void load_next_rows(Element& x, Element& y) {
      std::array<Point, kLanes> chosen;
      std::array<Word, kLanes> signs;
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        const unsigned width = kLayout.width(row++);
        const auto [index, is_negative] = digits.at(position, width);
        Point four[4];
        choose<4>(four, entries, row_size(width) / 4, index / 4);
        choose<1>(&chosen[lane], four, 4, index % 4);
        signs[lane] = is_negative;
        position += width;
        entries += row_size(width);
      }
      Elements<Field>::load(x, 0, kLanes, [&](std::size_t lane) { return &chosen[lane].x; });
      Elements<Field>::load(y, 0, kLanes, [&](std::size_t lane) { return &chosen[lane].y; });
      Field::negate_where_odd(y, signs.data());
    }

    const OddDigits digits;
    const Point* entries;
    unsigned row = 0, position = 0;
  };

  // Copies one of several runs of points, and reads them all. Runs of four keep the processor busier than single points
  // do. The mask is hidden, or the compiler could make masked loads of it, which a processor may skip.
  template <std::size_t kRun>
  [[gnu::always_inline]] static void choose(Point* out, const Point* points, std::size_t runs, Word index) {
    constexpr std::size_t kParts = kRun * sizeof(Point) / sizeof(Limb);
    const Limb wanted = Limb{} + static_cast<typename Lanes::Digit>(index);
    Limb parts[kParts] = {}, place = {};
#pragma GCC unroll 4
    for (std::size_t run = 0; run < runs; ++run) {
      const Limb mask = Lanes::opaque(Limb(place == wanted));
      place += 1;
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kParts; ++i) {
        Limb part;
        std::memcpy(&part, reinterpret_cast<const char*>(points + run * kRun) + i * sizeof part, sizeof part);
        parts[i] |= part & mask;
      }
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kParts; ++i)
      std::memcpy(reinterpret_cast<char*>(out) + i * sizeof(Limb), &parts[i], sizeof(Limb));
  }

  const std::unique_ptr<const Point[]> entries_;
};

}  // namespace convoy::p256
