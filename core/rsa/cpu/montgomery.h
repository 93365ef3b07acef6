// Montgomery multiplication over any type of lanes: AVX2's registers in the product, and bounds or faulty lanes in the
// tests. multiplier.h has the contracts.
//
// `Lanes` is a value, of which `Lanes{}` is zero, with load, store, +, *, limb, carry and pin. `*` reads 32 bits of
// each factor. `limb` keeps the low kLimbBits bits, and `carry` gives the rest. `pin` only holds the compiler to the
// order in which things are written here, which is the order that fits in 16 registers.
#pragma once

#include <cstddef>

#include "core/rsa/cpu/multiplier.h"

namespace convoy::rsa {

// A double-length number whose columns add up products, and carry only when they must.
template <class Lanes>
class Columns {
 public:
  using Stored = typename Lanes::Stored;

  static void multiply(const BasicModuli<Stored>& moduli, Stored* out, const Stored* a, const Stored* b) {
    Columns columns(moduli);
    for (std::size_t i = 0; i < moduli.length; i += kBlockLimbs) columns.add_product(i, load_block(a + i), b);
    columns.divide_by_r(moduli, out);
  }

  static void square(const BasicModuli<Stored>& moduli, Stored* out, const Stored* a) {
    Columns columns(moduli);
    for (std::size_t i = 0; i < moduli.length; i += kBlockLimbs) columns.add_square_rows(i, a);
    columns.divide_by_r(moduli, out);
  }

  static void reduce(const BasicModuli<Stored>& moduli, Stored* out, const Stored* wide) {
    for (std::size_t i = 0; i < 2 * moduli.length; ++i) Lanes::load(wide[i]).store(moduli.columns[i]);
    Columns(moduli).divide_by_r(moduli, out);
  }

 private:
  // A column has room for this many products, and for the carries that come with them.
  static constexpr std::size_t kMostProducts = 60;
  static_assert(kMostProducts + 1 <= std::size_t{1} << (64 - 2 * kLimbBits));
  // The columns within this distance of either end get no more than that in a whole multiplication.
  static constexpr std::size_t kShortColumns = 28;
  static_assert(2 * (kShortColumns - 1) + kBlockLimbs <= kMostProducts);

  struct Block {
    Lanes limbs[kBlockLimbs];
  };

  // Multiplies a block by a number that arrives a limb at a time, and gives the product a column at a time.
  struct Sweep {
    [[gnu::always_inline]] Lanes next_column(Lanes limb) {
      limb = limb.pin();
      const Lanes column = (pending[0] + block.limbs[0] * limb).pin();
#pragma GCC unroll 6
      for (std::size_t i = 1; i < kBlockLimbs; ++i) {
        const Lanes product = block.limbs[i] * limb;
        pending[i - 1] = (i + 1 < kBlockLimbs ? pending[i] + product : product).pin();
      }
      return column;
    }

    Block block;
    Lanes pending[kBlockLimbs - 1];  // The columns that follow.
  };

  explicit Columns(const BasicModuli<Stored>& moduli) : columns_(moduli.columns), length_(moduli.length) {}

  [[gnu::always_inline]] static Block load_block(const Stored* limbs) {
    Block block;
#pragma GCC unroll 6
    for (std::size_t i = 0; i < kBlockLimbs; ++i) block.limbs[i] = Lanes::load(limbs[i]);
    return block;
  }

  [[gnu::always_inline]] static void add_to(Stored& column, Lanes value) {
    (Lanes::load(column) + value).store(column);
  }

  // Returns the lowest limb of value + carry, and leaves the rest in `carry`.
  [[gnu::always_inline]] static Lanes next_limb(Lanes value, Lanes& carry) {
    const Lanes sum = value.pin() + carry;
    carry = sum.carry().pin();
    return sum.limb();
  }

  [[gnu::always_inline]] static Lanes take(Stored& column) {
    const Lanes value = Lanes::load(column);
    Lanes().store(column);
    return value;
  }

  // Makes sure that each column in [first, end) can take this many more products.
  [[gnu::always_inline]] void make_room(std::size_t first, std::size_t end, std::size_t products) {
    if (products_ + products > kMostProducts) {
      shorten(first_used_ > kShortColumns ? first_used_ : kShortColumns,
              end_used_ < 2 * length_ - kShortColumns ? end_used_ : 2 * length_ - kShortColumns);
      products_ = end_used_ = 0;
      first_used_ = first;
    }
    products_ += products;
    if (first < first_used_) first_used_ = first;
    if (end > end_used_) end_used_ = end;
  }

  // Moves each column's carry to the next. No carry waits for another, so a column may stay longer than a limb.
  [[gnu::always_inline]] void shorten(std::size_t first, std::size_t end) {
    Lanes carry{};
    for (std::size_t i = first; i < end; ++i) {
      const Lanes column = Lanes::load(columns_[i]);
      (column.limb() + carry).store(columns_[i]);
      carry = column.carry();
    }
    add_to(columns_[end], carry);
  }

  // Takes the sweep over [limb, end), and adds all of its columns to those from `column` on.
  [[gnu::always_inline]] static void finish(Sweep& sweep, Stored* column, const Stored* limb, const Stored* end) {
    for (; limb != end; limb += kBlockLimbs, column += kBlockLimbs) {
#pragma GCC unroll 6
      for (std::size_t i = 0; i < kBlockLimbs; ++i) add_to(column[i], sweep.next_column(Lanes::load(limb[i])));
    }
#pragma GCC unroll 6
    for (std::size_t i = 0; i < kBlockLimbs - 1; ++i) add_to(column[i], sweep.pending[i]);
  }

  // Adds block * number, from column `first` on.
  [[gnu::always_inline]] void add_product(std::size_t first, const Block& block, const Stored* number) {
    make_room(first, first + length_ + kBlockLimbs, kBlockLimbs);
    Sweep sweep{block};
    finish(sweep, columns_ + first, number, number + length_);
  }

  // Adds the square of the block at `first`, and twice its product with the limbs above it.
  [[gnu::always_inline]] void add_square_rows(std::size_t first, const Stored* a) {
    make_room(2 * first, first + length_ + kBlockLimbs, 2 * kBlockLimbs);
    Stored* const column = columns_ + 2 * first;
    Sweep sweep{};
#pragma GCC unroll 6
    for (std::size_t j = 0; j < kBlockLimbs; ++j) {
      const Lanes limb = Lanes::load(a[first + j]).pin();
#pragma GCC unroll 6
      for (std::size_t i = 0; i <= j; ++i) {
        const Lanes product = (i == j ? limb : sweep.block.limbs[i]) * limb;
        const Lanes sum = (i + 1 < j ? sweep.pending[i] + product : product).pin();
        if (i == 0) add_to(column[j], sum);
        if (i > 0) sweep.pending[i - 1] = sum;
      }
      sweep.block.limbs[j] = limb + limb;
    }
    finish(sweep, column + kBlockLimbs, a + first + kBlockLimbs, a + length_);
  }

  // The usual reduction finds each limb of its quotient from the one before, and the multipliers idle meanwhile. Here
  // each low block is instead multiplied by 1 / B and added to the columns above it, which needs no quotient. That
  // leaves a number one block too long, so the last block is cancelled in the usual way. Each way adds less than n.
  [[gnu::always_inline]] void divide_by_r(const BasicModuli<Stored>& moduli, Stored* out) {
    const std::size_t last = length_ - kBlockLimbs;
    for (std::size_t first = 0; first < last; first += kBlockLimbs) {
      Block low;
      Lanes carry{};
#pragma GCC unroll 6
      for (std::size_t i = 0; i < kBlockLimbs; ++i) low.limbs[i] = next_limb(take(columns_[first + i]), carry);
      add_to(columns_[first + kBlockLimbs], carry);
      add_product(first + kBlockLimbs, low, moduli.folder);
    }
    make_room(last, 2 * length_, kBlockLimbs);
    cancel(columns_ + last, quotient_for(columns_ + last, moduli.inverse), moduli.n, out);
  }

  // The multiple of n that turns these columns' first block to zeros.
  [[gnu::always_inline]] static Block quotient_for(const Stored* column, const Stored* inverse) {
    Block sums{};
    Lanes carry{}, quotient_carry{};
#pragma GCC unroll 6
    for (std::size_t i = 0; i < kBlockLimbs; ++i) {
      const Lanes limb =
          i + 1 < kBlockLimbs ? next_limb(Lanes::load(column[i]), carry) : (Lanes::load(column[i]) + carry).limb();
#pragma GCC unroll 6
      for (std::size_t j = i; j < kBlockLimbs; ++j) {
        sums.limbs[j] = (sums.limbs[j] + limb * Lanes::load(inverse[j - i])).pin();
      }
      sums.limbs[i] =
          i + 1 < kBlockLimbs ? next_limb(sums.limbs[i], quotient_carry) : (sums.limbs[i] + quotient_carry).limb();
    }
    return sums;
  }

  // Adds quotient * n, and moves all but the first block to `out` as limbs.
  [[gnu::always_inline]] void cancel(Stored* column, const Block& quotient, const Stored* n, Stored* out) const {
    Sweep sweep{quotient};
    Lanes carry{};
#pragma GCC unroll 6
    for (std::size_t i = 0; i < kBlockLimbs; ++i) {
      next_limb(sweep.next_column(Lanes::load(n[i])) + take(column[i]), carry);
    }
    const Stored* const end = n + length_;
    for (n += kBlockLimbs, column += kBlockLimbs; n != end;
         n += kBlockLimbs, column += kBlockLimbs, out += kBlockLimbs) {
#pragma GCC unroll 6
      for (std::size_t i = 0; i < kBlockLimbs; ++i) {
        next_limb(sweep.next_column(Lanes::load(n[i])) + take(column[i]), carry).store(out[i]);
      }
    }
#pragma GCC unroll 6
    for (std::size_t i = 0; i < kBlockLimbs - 1; ++i)
      next_limb(sweep.pending[i] + take(column[i]), carry).store(out[i]);
    (take(column[kBlockLimbs - 1]) + carry).limb().store(out[kBlockLimbs - 1]);
  }

  Stored* const columns_;
  const std::size_t length_;
  // Since the last call of `shorten`: the most products that a column has had, and which columns have had any.
  std::size_t products_ = 0;
  std::size_t first_used_ = 0;
  std::size_t end_used_ = 0;
};

}  // namespace convoy::rsa
