// The multiplier for lanes that multiply 32 bits by 32, as AVX2's do. One source serves every width and length.
//
// Beyond what rows.h lists, its Lanes have kWidth, and these:
//
//   times(a, b)           The product of each lane's low 32 bits, as signed numbers.
//   spread(row, place)    Gives all of a number's lanes what one of them has, which by default is the first.
//   down(x), up(x)        Moves each number by a lane. `down` brings in zeros, and `up` needs zeros in the top lanes.
#pragma once

#include <cstddef>

#include "core/rsa/cpu/rows.h"

namespace convoy::rsa {

// The columns of a double-length number, which add up products and carry only when they must.
//
// Row c holds column c in a number's first lane, column c + rows in its next, and so on. So a limb, spread over the
// lanes, times a number's rows lands on consecutive rows, whatever the width. When row c is finished, the limb in its
// first lane is folded, and those in the others move a lane down, to row c + rows.
template <class Lanes>
class Avx2Columns {
 public:
  using Row = typename Lanes::Row;

  // Limbs are folded this many at a time. Each of the last so many adds less than n to the result, and the others add
  // next to nothing.
  static constexpr std::size_t kFolders = 6, kExcess = kFolders;

  static std::size_t constant_rows(std::size_t rows) { return 1 + kFolders * rows + (rows / 2 + 1) * kPairFactors; }
  static std::size_t column_rows(std::size_t limbs, std::size_t rows) { return kFolders + limbs + rows; }

  // The constants are the inverse, then the factors of `finish_reduction`, and then those of `fold`, in order of use.
  static void prepare(const Layout& layout, Row* constants, const Row* given) {
    const std::size_t rows = layout.rows;
    *constants++ = given[(kFolders + 1) * rows];
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t power = kFolders; power-- > 0;) *constants++ = given[power * rows + row];
    }
    for (std::size_t row = 0; row <= rows; row += 2) {
      for (std::size_t power = kFolders; power > 0; power -= 2) {
        const Row* const folder = given + power * rows;
        const Row shared = *constants++ = row < rows ? folder[row] : Row{};
        *constants++ = (row > 0 ? folder[row - 1] : Row{}) - shared;
        *constants++ = (row + 1 < rows ? folder[row + 1] : Row{}) - shared;
      }
    }
  }

  static void multiply(const Moduli& moduli, Row* out, const Row* a, const Row* b) {
    Avx2Columns columns(moduli);
    columns.template add_product<false>(a, b);
    columns.divide_by_r(out);
  }

  static void square(const Moduli& moduli, Row* value, std::size_t times, Scan<Lanes>& /*scan*/) {
    while (times-- > 0) square_once(moduli, value);
  }

 private:
  // This many limbs of one factor stay in registers while the other goes by. The rows are a multiple of it.
  static constexpr int kBlock = 9;
  static constexpr int kTile = 3;  // Columns that are summed at once, so that they share their loads.
  static constexpr std::size_t kPairs = kFolders / 2, kPairFactors = 3 * kPairs;

  // A column has room for 63 products. Multiplying brings it one for each row, and so does folding, give or take a few.
  static constexpr std::size_t kRoom = 54;

  using Block = Row[kBlock];

  explicit Avx2Columns(const Moduli& moduli)
      : limbs_(moduli.layout.limbs),
        rows_(moduli.layout.rows),
        constants_(rows_at<Lanes>(moduli.constants)),
        digits_(rows_at<Lanes>(moduli.columns)),
        columns_(digits_ + kFolders) {}

  // Inlined in a loop, it would lose registers to what the compiler hoists out.
  [[gnu::noinline]] static void square_once(const Moduli& moduli, Row* value) {
    Avx2Columns columns(moduli);
    columns.template add_product<true>(value, value);
    columns.divide_by_r(value);
  }

  [[gnu::always_inline]] static void add_times(Row& sum, Row a, Row b) {
    sum = Lanes::opaque(sum + Lanes::times(a, b));
  }

  // Leaves a zero for the next multiplication.
  [[gnu::always_inline]] static Row take(Row& column) {
    const Row value = column;
    column = Row{};
    return value;
  }

  // Moves each column's carry to the next. No carry waits for another, so a column may stay longer than a limb.
  void shorten(std::size_t first, std::size_t end) const {
    Row carry{};
    for (std::size_t i = first; i < end; ++i) {
      const Row column = columns_[i];
      columns_[i] = Lanes::limb(column) + carry;
      carry = Lanes::carry(column);
    }
    columns_[end] += carry;
  }

  // A column near either end gets no more products from one source than its distance from that end.
  void shorten_beyond(std::size_t distance) const { shorten(distance, limbs_ + rows_ - distance); }

  // Adds block[i] * rows[r] to column i + r, for each r below `end`, and for the columns in [first, last). In a
  // triangle a limb meets only the rows from its own on, and counts double once it has met that.
  template <bool kIsTriangle = false>
  [[gnu::always_inline]] static void add_tiles(Row* columns, Block& block, const Row* rows, int first, int last,
                                               int end) {
    CONVOY_UNROLLED for (int tile = first; tile < last; tile += kTile) {
      Row sums[kTile];
      CONVOY_UNROLLED for (int k = 0; k < kTile; ++k) sums[k] = columns[tile + k];
      CONVOY_UNROLLED for (int r = tile + 1 - kBlock; r < tile + kTile; ++r) {
        if (r < (kIsTriangle ? (tile + 1) / 2 : 0) || r >= end) continue;
        const Row row = Lanes::opaque(rows[r]);
        CONVOY_UNROLLED for (int k = 0; k < kTile; ++k) {
          const int i = tile + k - r;
          if (i < 0 || i >= kBlock || (kIsTriangle && i > r)) continue;
          add_times(sums[k], block[i], row);
          if (kIsTriangle && i == r) block[i] += block[i];
        }
      }
      CONVOY_UNROLLED for (int k = 0; k < kTile; ++k) columns[tile + k] = sums[k];
    }
  }

  // Adds a block times the rows from `rows` to `end`: the columns that lack some of its limbs, those that have them
  // all, and those that again lack some. For a square, the rows start with the block's own.
  template <bool kIsSquare>
  [[gnu::always_inline]] static void add_block(Row* columns, Block& block, const Row* rows, const Row* end) {
    if (kIsSquare && rows + kBlock == end) return add_tiles<true>(columns, block, rows, 0, 2 * kBlock, kBlock);
    constexpr int kHead = kIsSquare ? 2 * kBlock : kBlock;
    add_tiles<kIsSquare>(columns, block, rows, 0, kHead, kHead);
    for (rows += kHead - kBlock, columns += kHead - kBlock; rows + kBlock != end; rows += kTile, columns += kTile) {
      add_tiles(columns, block, rows, kBlock, kBlock + kTile, kBlock + kTile);
    }
    add_tiles(columns, block, rows, kBlock, 2 * kBlock, kBlock);
  }

  template <bool kIsSquare>
  [[gnu::always_inline]] void add_product(const Row* a, const Row* b) {
    constexpr std::size_t kProducts = kIsSquare ? 2 * kBlock : kBlock;  // That a block brings to a column.
    std::size_t products = 0;
    for (std::size_t place = 0; place < Lanes::kWidth; ++place) {
      // The lowest block comes last, since the multiplication before this one finishes its limbs last.
      for (std::size_t first = rows_; first > 0;) {
        first -= kBlock;
        if (rows_ > kRoom && (products += kProducts) > kRoom) {
          shorten_beyond(kRoom);
          products = kProducts;
        }
        Block block;
        CONVOY_UNROLLED for (int i = 0; i < kBlock; ++i) block[i] = Lanes::opaque(Lanes::spread(b[first + i], place));
        const std::size_t skipped = kIsSquare ? first : 0;
        add_block<kIsSquare>(columns_ + place * rows_ + first + skipped, block, a + skipped, a + rows_);
      }
    }
  }

  [[gnu::always_inline]] void divide_by_r(Row* out) {
    if (2 * rows_ > kRoom) shorten_beyond(kRoom / 2);
    CONVOY_UNROLLED for (std::size_t i = 0; i < kFolders; ++i) make_digit(0, i, columns_[i]);
    for (std::size_t target = kFolders, products = 0; target < limbs_; target += kFolders) {
      if (rows_ > kRoom && (products += kFolders) > kRoom) {
        shorten(target, target + rows_ - kFolders);
        products = kFolders;
      }
      fold(target);
    }
    finish_reduction(out);
  }

  // Returns the limb of a column that is finished.
  [[gnu::always_inline]] Row finish_column(std::size_t index, Row column) {
    const Row limb = next_limb<Lanes>(column, carry_);
    if constexpr (Lanes::kWidth > 1) columns_[index + rows_] += Lanes::down(limb);
    return limb;
  }

  // Makes a digit for the next fold of one of the columns from `first` on. The last column below R must wait.
  [[gnu::always_inline]] void make_digit(std::size_t first, std::size_t i, Row column) {
    const bool is_last = i + 1 == kFolders && first + kFolders == limbs_;
    digits_[i] = is_last ? column : finish_column(first + i, column);
    columns_[first + i] = Row{};
  }

  [[gnu::always_inline]] Row spread_digit(std::size_t i) const { return Lanes::opaque(Lanes::spread(digits_[i])); }

  // Two neighbouring digits share a folder t, and so two columns take three products in place of four. The differences
  // may be negative, but each sum is the left side's, modulo 2^64.
  //
  //   lower * t[r]     + upper * t[r - 1] = (lower + upper) * t[r] + upper * (t[r - 1] - t[r])
  //   lower * t[r + 1] + upper * t[r]     = (lower + upper) * t[r] + lower * (t[r + 1] - t[r])
  struct Pair {
    Row lower, upper, both;
  };

  [[gnu::always_inline]] static void add_to_two(Row& even, Row& odd, const Pair (&pairs)[kPairs], const Row*& factors) {
    Row shared{};
    CONVOY_UNROLLED for (const Pair& pair : pairs) {
      add_times(shared, pair.both, *factors++);
      add_times(even, pair.upper, *factors++);
      add_times(odd, pair.lower, *factors++);
    }
    even += shared;
    odd += shared;
  }

  // Folds the digits into the columns from `target` on. The next digits are made as soon as they can be, so that the
  // next fold need not wait for them.
  [[gnu::always_inline]] void fold(std::size_t target) {
    Pair pairs[kPairs];
    CONVOY_UNROLLED for (std::size_t i = 0; i < kPairs; ++i) {
      const Row lower = spread_digit(2 * i), upper = spread_digit(2 * i + 1);
      pairs[i] = {lower, upper, lower + upper};
    }
    const Row* factors = constants_ + 1 + kFolders * rows_;
    CONVOY_UNROLLED for (std::size_t i = 0; i < kFolders; i += 2) {
      Row even = columns_[target + i], odd = columns_[target + i + 1];
      add_to_two(even, odd, pairs, factors);
      make_digit(target, i, even);
      make_digit(target, i + 1, odd);
    }
    Row* column = columns_ + target + kFolders;
    const Row* const last = columns_ + target + rows_;
    for (; column < last; column += 2) {
      Row even = column[0], odd = column[1];
      add_to_two(even, odd, pairs, factors);
      column[0] = even;
      column[1] = odd;
    }
    if (column == last) {
      CONVOY_UNROLLED for (std::size_t i = 0; i < kPairs; ++i) add_times(*column, pairs[i].upper, factors[3 * i + 1]);
    }
  }

  // Adds to a column, counting from the last below R, the first so many digits' products with their folders.
  [[gnu::always_inline]] Row folded(Row column, std::size_t row, const Row* digits, std::size_t count) const {
    const Row* const folders = constants_ + 1 + row * kFolders;
    CONVOY_UNROLLED for (std::size_t i = 0; i < count; ++i) add_times(column, digits[i], folders[i]);
    return column;
  }

  // Folds each remaining digit into the last column below R, cancels that with a multiple of n, and makes limbs of the
  // columns above it.
  [[gnu::always_inline]] void finish_reduction(Row* out) {
    constexpr std::size_t kQuotient = kFolders - 1;
    Row digits[kFolders];
    CONVOY_UNROLLED for (std::size_t i = 0; i < kQuotient; ++i) digits[i] = spread_digit(i);
    const Row lowest = folded(digits_[kQuotient], 0, digits, kQuotient);
    digits[kQuotient] = Lanes::spread(Lanes::limb(Lanes::times(Lanes::limb(lowest + carry_), constants_[0])));
    finish_column(limbs_ - 1, lowest + Lanes::times(digits[kQuotient], constants_[1 + kQuotient]));

    Row* const columns = columns_ + limbs_ - 1;
    for (std::size_t row = 1; row < rows_; ++row) {
      out[row - 1] = next_limb<Lanes>(folded(take(columns[row]), row, digits, kFolders), carry_);
    }
    const Row top = take(columns[rows_]);
    if constexpr (Lanes::kWidth == 1) {
      out[rows_ - 1] = Lanes::limb(top + carry_);
    } else {
      // Each lane's carry goes two limbs into the next lane, and leaves the second at most B + 64.
      out[rows_ - 1] = next_limb<Lanes>(top, carry_);
      carry_ = Lanes::up(carry_);
      out[0] = next_limb<Lanes>(out[0], carry_);
      out[1] += carry_;
    }
  }

  const std::size_t limbs_, rows_;
  const Row* const constants_;
  Row* const digits_;   // The limbs that are to be folded next.
  Row* const columns_;  // All zeros between multiplications.
  Row carry_{};         // Out of the last column that was finished.
};

// `Lanes` is a template over the width. Eighteen limbs of 29 bits hold 512 bits, with 10 to spare.
template <template <std::size_t> class Lanes>
Multiplier avx2_multiplier_over(std::size_t bits, std::size_t numbers) {
  const std::size_t limbs = bits / 512 * 18;
  if (numbers == 1) return MultiplierFrom<Lanes<4>, Avx2Columns<Lanes<4>>>::make(bits, 4, limbs);
  if (numbers == 2) return MultiplierFrom<Lanes<2>, Avx2Columns<Lanes<2>>>::make(bits, 2, limbs);
  return MultiplierFrom<Lanes<1>, Avx2Columns<Lanes<1>>>::make(bits, 1, limbs);
}

}  // namespace convoy::rsa
