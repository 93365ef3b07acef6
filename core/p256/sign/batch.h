// Multiplies a point by many nonces, one on each lane. A limb of several entries fills a register, from which one
// instruction chooses for eight nonces. So every entry is read once for all eight, and no address depends on them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>

#include "core/base/scratch.h"
#include "core/p256/sign/nonces.h"
#include "core/p256/sign/signing_lanes.h"
#include "core/p256/sign/sums.h"

namespace convoy::p256 {

template <class Field>
class BatchLanes final : public SigningLanes {
  using Element = typename Field::Element;
  using Affine = typename Formulas<Field>::Affine;
  using Lanes = typename Field::Lanes;
  using Limb = typename Lanes::Limb;
  using Digit = typename Lanes::Digit;
  static constexpr std::size_t kLanes = Field::kLanes;
  static constexpr std::size_t kLimbs = Element::kTop + 1;
  static constexpr Layout kLayout = signing_layout(Spread::kBatch, kLanes);

 public:
  BatchLanes(const Curve& curve, const PublicKey& point) {
    const auto entries = multiples_var(curve, point, kLayout);
    for (std::size_t first = 0; first < kEntries; first += kLanes) {
      arrange(blocks_[first / kChoices].x, first, [&](std::size_t i) { return &entries[i].x; });
      arrange(blocks_[first / kChoices].y, first, [&](std::size_t i) { return &entries[i].y; });
    }
  }

  std::size_t capacity() const override { return kMostSigningGroups * kLanes; }

  void hash(std::span<const engine::Item> items, U256* nonces) const override { Nonces<Lanes>::hash(items, nonces); }

  void multiply(std::span<const U256> nonces, U256* xs, Division& beside) const override {
    const std::size_t groups = Elements<Field>::groups_of(nonces.size());
    const auto memory = scratch_for<Scratch>(1);
    Scratch& scratch = memory[0];
    const std::size_t padded = (nonces.size() + kAtOnce - 1) / kAtOnce * kAtOnce;
    for (std::size_t i = 0; i < padded; ++i) scratch.digits[i] = OddDigits(nonces[std::min(i, nonces.size() - 1)]);
    choose_all(scratch.points, groups, {scratch.digits, padded});
    SecretSums<Field>::xs_of_many(scratch.points, kLayout.rows, scratch.quotients, {xs, nonces.size()}, beside);
    wipe_values(scratch.digits, padded);
    wipe_values(scratch.points, kLayout.rows * groups);
    wipe_values(scratch.quotients, kLayout.rows / 2 * groups);
  }

 private:
  // A Limb has eight digits. Where that is two for each lane, the high ones serve a second group of nonces.
  static constexpr std::size_t kAtOnce = sizeof(Limb) / sizeof(Digit);
  static constexpr std::size_t kGroupsAtOnce = kAtOnce / kLanes;

  static constexpr std::size_t kChoices = Lanes::kChoices;
  static constexpr std::size_t kEntries = table_bytes(kLayout) / sizeof(Point);
  static_assert(row_size(kLayout.width(kLayout.rows - 1)) % kChoices == 0);

  // By limb, and then by entry.
  using Coordinates = Digit[kLimbs][kChoices];
  struct alignas(64) Block {
    Coordinates x, y;
  };

  struct Scratch {
    Affine points[kLayout.rows * kMostSigningGroups];
    Element quotients[kLayout.rows / 2 * kMostSigningGroups];
    OddDigits digits[kMostSigningGroups * kLanes];
  };

  template <class At>
  static void arrange(Coordinates& out, std::size_t first, const At& at) {
    Element loaded;
    Elements<Field>::load(loaded, first, kEntries, at);
    for (std::size_t i = 0; i < kLimbs; ++i) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        out[i][first % kChoices + lane] = loaded.limbs[i][lane * kGroupsAtOnce];
      }
    }
  }

  // Row by row, so that a row comes into the first-level cache only once.
  [[gnu::noinline]] void choose_all(Affine* points, std::size_t groups, std::span<const OddDigits> digits) const {
    const Block* blocks = blocks_;
    for (unsigned row = 0, position = 0; row < kLayout.rows; ++row, points += groups) {
      const unsigned width = kLayout.width(row);
      Digit indexes[kMostSigningGroups * kLanes];
      Word signs[kMostSigningGroups * kLanes];
      for (std::size_t first = 0; first < digits.size(); first += kAtOnce) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kAtOnce; ++i) {
          const auto [index, is_negative] = digits[first + i].at(position, width);
          indexes[first + i % kLanes * kGroupsAtOnce + i / kLanes] = static_cast<Digit>(index);
          signs[first + i] = is_negative;
        }
      }
      const std::span<const Block> choices(blocks, row_size(width) / kChoices);
      for (std::size_t group = 0; group < groups; group += kGroupsAtOnce) {
        const std::span<Affine> some(points + group, std::min(kGroupsAtOnce, groups - group));
        choose<&Affine::x, &Block::x>(some, choices, &indexes[group * kLanes]);
        choose<&Affine::y, &Block::y>(some, choices, &indexes[group * kLanes]);
      }
      for (std::size_t group = 0; group < groups; ++group) {
        Field::negate_where_odd(points[group].y, &signs[group * kLanes]);
      }
      position += width;
      blocks += choices.size();
    }
  }

  // One coordinate. The mask is hidden, or the compiler could make masked loads of it, which a processor may skip.
  template <Element Affine::*kOut, Coordinates Block::*kIn>
  [[gnu::always_inline]] static void choose(std::span<Affine> out, std::span<const Block> row, const Digit* indexes) {
    Limb wanted, limbs[kLimbs] = {}, first = {};
    std::memcpy(&wanted, indexes, sizeof wanted);
    for (const Block& block : row) {
      const Limb mask = Lanes::opaque(Limb(first == (wanted & -Digit{kChoices})));
      first += Digit{kChoices};
#pragma GCC unroll 9
      for (std::size_t i = 0; i < kLimbs; ++i) limbs[i] |= Lanes::look_up((block.*kIn)[i], wanted) & mask;
    }
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kLimbs; ++i) {
      (out[0].*kOut).limbs[i] = limbs[i];
      if (kGroupsAtOnce > 1 && out.size() > 1) (out[1].*kOut).limbs[i] = Limb(typename Lanes::Wide(limbs[i]) >> 32);
    }
  }

  template <class Value>
  static void wipe_values(Value* values, std::size_t count) {
    wipe({reinterpret_cast<std::uint8_t*>(values), count * sizeof(Value)});
  }

  Block blocks_[kEntries / kChoices];
};

}  // namespace convoy::p256
