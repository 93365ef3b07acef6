// The IFMA multiplier for numbers that each take several lanes, for when there are too few to fill them. Its columns
// stay in registers, so it is compiled for each number of rows, but the width is only data.
#pragma once

#include <cstddef>
#include <utility>

#include "core/rsa/cpu/rows.h"

namespace convoy::rsa {

// Each step spreads one limb of b over a number's lanes, multiplies it by all of a, and finishes the lowest row of
// columns. The limb in that row's first lane is folded two steps later, so that no step waits for the one before. The
// limbs in its other lanes move a lane down, and become the top row.
template <class Lanes, std::size_t kRows>
class IfmaSpread {
 public:
  using Row = typename Lanes::Row;

  // The folds by 1 / B^2 together add less than n to the result. So do the one by 1 / B, and the quotient.
  static constexpr std::size_t kFolders = 2, kExcess = 3;

  static std::size_t constant_rows(std::size_t /*rows*/) { return sizeof(Constants) / sizeof(Row); }
  static std::size_t column_rows(std::size_t /*limbs*/, std::size_t /*rows*/) { return 0; }

  static void prepare(const Layout& layout, Row* rows, const Row* given) {
    Constants& constants = *reinterpret_cast<Constants*>(rows);
    for (std::size_t lane = 0; lane < kMostLanes; ++lane) {
      const std::size_t place = lane & (layout.width - 1);
      constants.first_lane[lane] = lane - place;
      constants.first_limb[lane] = place == 0 ? Lanes::kLimbMask : 0;
      constants.lower_limbs[lane] = place + 1 < layout.width ? Lanes::kLimbMask : 0;
    }
    for (std::size_t r = 0; r < kRows; ++r) {
      constants.n[r] = given[r];
      constants.over_b[r] = given[kRows + r];
      constants.over_b_squared[r] = given[2 * kRows + r];
    }
    constants.n[kRows] = limbs_down(constants, given[0]);
    constants.inverse = given[3 * kRows];
  }

  static void multiply(const Moduli& moduli, Row* out, const Row* a, const Row* b) {
    Row product[kRows];
    IfmaSpread(moduli, a, b).template run<false>(product, moduli.layout.limbs);
    CONVOY_UNROLLED for (std::size_t r = 0; r < kRows; ++r) out[r] = Lanes::limb(product[r]);
  }

  // The scan has the pipes to itself while each square's carries settle.
  static void square(const Moduli& moduli, Row* value, std::size_t times, Scan<Lanes>& scan) {
    Row registers[kRows];
    Row* const power = kIsShort ? registers : value;
    CONVOY_UNROLLED for (std::size_t r = 0; r < kRows; ++r) power[r] = value[r];
    while (times-- > 0) {
      IfmaSpread(moduli, power, power).template run<true>(power, moduli.layout.limbs);
      for (std::size_t r = 0; r < kRows; r += kWindowBits) scan.advance();
    }
    CONVOY_UNROLLED for (std::size_t r = 0; r < kRows; ++r) value[r] = Lanes::limb(power[r]);
  }

  // Turns columns, whose sum fits each number's lanes, into limbs. The bit above a limb may be set, and means nothing.
  [[gnu::always_inline]] static void settle(Row* out, const Row* columns) {
    // One pass leaves carries of a single bit, but those may ripple. So each lane works out which of its rows would
    // carry without a carry from the lane below, and which with one.
    Row x[kRows], without[kRows], with[kRows];
    CONVOY_UNROLLED for (std::size_t r = 0; r < kRows; ++r) {
      const Row carry = Lanes::carry(columns[(r + kRows - 1) % kRows]);
      x[r] = Lanes::limb(columns[r]) + (r == 0 ? Lanes::permute(carry, Row{7, 0, 1, 2, 3, 4, 5, 6}) : carry);
      without[r] = r == 0 ? x[r] : x[r] | ((x[r] + 1) & without[r - 1]);
      with[r] = r == 0 ? x[r] + 1 : x[r] | ((x[r] + 1) & with[r - 1]);
    }
    const unsigned entered =
        Lanes::carries_between(without[kRows - 1], with[kRows - 1], Row{} + (Lanes::kLimbMask + 1));
    out[0] = Lanes::blend(entered, with[0], without[0]);
    CONVOY_UNROLLED for (std::size_t r = 1; r < kRows; ++r) {
      out[r] = Lanes::blend(entered, x[r] + Lanes::carry(with[r - 1]), x[r] + Lanes::carry(without[r - 1]));
    }
  }

 private:
  struct Constants {
    Row first_lane;   // The index of its number's.
    Row first_limb;   // A mask for a limb in a number's first lane,
    Row lower_limbs;  // and one for a limb in all but its last.
    Row inverse;
    Row n[kRows + 1];  // With the first row again, a lane down, so that the rows after the first are n / B.
    Row over_b[kRows], over_b_squared[kRows];
  };

  // Sums for the columns that are not finished, from the lowest up.
  struct Window {
    [[gnu::always_inline]] void add(std::size_t r, Row a, Row b) {
      rows[r] = Lanes::add_low(rows[r], a, b);
      rows[r + 1] = Lanes::add_high(rows[r + 1], a, b);
    }

    // Not a loop, which Clang would make a memmove of, and then leave the rows in memory.
    template <std::size_t... kRow>
    [[gnu::always_inline]] void shift(std::index_sequence<kRow...> /*all*/) {
      ((rows[kRow] = rows[kRow + 1]), ...);
      rows[kRows] = Row{};
    }

    Row rows[kRows + 1]{};
  };

  // With few rows there are registers to spare, but steps are short, and would wait for one another's sums.
  static constexpr bool kIsShort = kRows <= 5;

  [[gnu::always_inline]] IfmaSpread(const Moduli& moduli, const Row* a, const Row* b)
      : constants_(reinterpret_cast<const Constants*>(moduli.constants)), a_(a), b_(b) {}

  [[gnu::always_inline]] static Row limbs_down(const Constants& constants, Row x) {
    return Lanes::permute(x, Row{1, 2, 3, 4, 5, 6, 7, 0}) & constants.lower_limbs;
  }

  [[gnu::always_inline]] Window& others() { return kIsShort ? others_ : folds_; }

  // A row's sum, except for what is in `folds_`.
  template <bool kIsSquare>
  [[gnu::always_inline]] Row rest(std::size_t r) const {
    return others_.rows[r] + (kIsSquare ? products_.rows[r] + products_.rows[r] : products_.rows[r]);
  }

  template <bool kIsSquare>
  [[gnu::always_inline]] void run(Row* out, std::size_t limbs) {
    for (Row lane = constants_->first_lane; limbs > 0; lane += 1) {
      CONVOY_UNROLLED for (std::size_t row = 0; row < kRows; ++row) {
        step<kIsSquare>(row, lane);
        if (--limbs == 0 && 10 % kRows != 0) break;  // The limbs are a multiple of 10.
      }
    }
    finish_reduction<kIsSquare>(out);
  }

  // In a square two rows would meet twice, so they meet once, and `products_` counts double.
  template <bool kIsSquare>
  [[gnu::always_inline]] void step(std::size_t row, Row lane) {
    // The compiler must read the factors again, or it would keep those in registers and spill the sums.
    asm volatile("" : "+r"(constants_));
    if constexpr (!kIsShort) asm volatile("" : "+r"(a_), "+r"(b_));
    const Row limb = Lanes::permute(b_[row], lane);
    CONVOY_UNROLLED for (std::size_t r = kIsSquare ? row : 0; r < kRows; ++r) {
      (kIsSquare && r == row ? others() : products_).add(r, a_[r], limb);
    }
    CONVOY_UNROLLED for (std::size_t r = 0; r < kRows; ++r) folds_.add(r, constants_->over_b_squared[r], digit_);

    others().rows[kRows - 1] += limbs_down(*constants_, column_);
    digit_ = Lanes::permute(column_, constants_->first_lane);
    column_ = folds_.rows[0] + Lanes::opaque(Lanes::opaque(rest<kIsSquare>(0)) + Lanes::carry(column_));
    folds_.shift(std::make_index_sequence<kRows>());
    products_.shift(std::make_index_sequence<kRows>());
    others_.shift(std::make_index_sequence<kRows>());
  }

  // Folds the last digit into the last column below R, and cancels that with a multiple of n.
  template <bool kIsSquare>
  [[gnu::always_inline]] void finish_reduction(Row* out) {
    const Constants& constants = *constants_;
    const Row lowest = Lanes::add_low(column_, constants.over_b[0], digit_);
    const Row quotient = Lanes::permute(Lanes::add_low(Row{}, lowest, constants.inverse), constants.first_lane);
    others().rows[0] += Lanes::carry(lowest + constants.first_limb);
    others().rows[kRows - 1] += limbs_down(constants, lowest);

    Row columns[kRows];
    CONVOY_UNROLLED for (std::size_t i = 0; i < kRows; ++i) {
      const std::size_t r = (i + kRows - 1) % kRows;  // The top row first, since its carry has furthest to go.
      Row folded = Lanes::add_high(folds_.rows[r], constants.over_b[r], digit_);
      if (r + 1 < kRows) folded = Lanes::add_low(folded, constants.over_b[r + 1], digit_);
      columns[r] = Lanes::add_low(folded, constants.n[r + 1], quotient) +
                   Lanes::add_high(rest<kIsSquare>(r), constants.n[r], quotient);
    }
    settle(out, columns);
  }

  const Constants* constants_;
  const Row *a_, *b_;
  Window folds_, products_,
      others_;    // Three parts of the same sums, so that more multiplications are under way at once.
  Row column_{};  // The row that was finished last.
  Row digit_{};   // The first lane of the one before it, in all of a number's lanes.
};

}  // namespace convoy::rsa
