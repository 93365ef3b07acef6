// The IFMA multiplier for a number in each lane. One copy of the code serves every length.
#pragma once

#include <cstddef>

#include "core/rsa/cpu/rows.h"

namespace convoy::rsa {

// A column adds up at most four halves of products for each limb, and has room for 4,096, so it never carries early.
template <class Lanes>
class IfmaBatch {
 public:
  using Row = typename Lanes::Row;

  // The folds together add less than n to the result, and so does the quotient.
  static constexpr std::size_t kFolders = 1, kExcess = 2;

  static std::size_t constant_rows(std::size_t rows) { return 2 * rows + 2; }
  static std::size_t column_rows(std::size_t limbs, std::size_t /*rows*/) { return 2 * limbs + 1; }

  // The constants are the folder, the inverse, and n with a zero above it.
  static void prepare(const Layout& layout, Row* constants, const Row* given) {
    for (std::size_t i = 0; i <= layout.rows; ++i) *constants++ = given[layout.rows + i];
    for (std::size_t i = 0; i < layout.rows; ++i) *constants++ = given[i];
    *constants = Row{};
  }

  static void multiply(const Moduli& moduli, Row* out, const Row* a, const Row* b) {
    const std::size_t limbs = moduli.layout.limbs;
    for (std::size_t first = 0; first < limbs; first += kBlock) {
      Sweep sweep(rows_at<Lanes>(moduli.columns) + first);
      sweep.load(a + first);
      sweep.finish(b, b + limbs);
    }
    Scan<Lanes> no_scan(moduli.layout, nullptr);
    divide_by_r(moduli, out, no_scan);
  }

  static void square(const Moduli& moduli, Row* value, std::size_t times, Scan<Lanes>& scan) {
    while (times-- > 0) {
      add_square(moduli, value, scan);
      divide_by_r(moduli, value, scan);
    }
  }

 private:
  // This many limbs of one factor stay in registers while the other goes by, and every length is a multiple of it. A
  // step's 20 multiplications take longer than the two that each column must wait for.
  static constexpr std::size_t kBlock = 10;

  // Multiplies a block by a number that arrives a limb at a time, in a window of columns that moves up at each step.
  class Sweep {
   public:
    [[gnu::always_inline]] explicit Sweep(Row* columns) : next_(columns) {
      CONVOY_UNROLLED for (std::size_t i = 0; i < kBlock; ++i) window[i] = columns[i];
    }

    [[gnu::always_inline]] void load(const Row* limbs) {
      CONVOY_UNROLLED for (std::size_t i = 0; i < kBlock; ++i) block[i] = Lanes::opaque(limbs[i]);
    }

    // The same from columns, which it leaves as zeros.
    [[gnu::always_inline]] void take(Row* columns) {
      load(columns);
      CONVOY_UNROLLED for (std::size_t i = 0; i < kBlock; ++i) columns[i] = Row{};
    }

    // Adds the block's first `count` limbs times a limb, and returns the lowest column, which `put` must replace. The
    // block's last limb may have a factor of its own.
    [[gnu::always_inline]] Row step(Row limb, Row limb_for_last, std::size_t count = kBlock) {
      Row sums[kBlock + 1];
      sums[kBlock] = next_[kBlock];
      CONVOY_UNROLLED for (std::size_t i = 0; i < kBlock; ++i) {
        sums[i] = i < count ? Lanes::add_low(window[i], block[i], i + 1 < kBlock ? limb : limb_for_last) : window[i];
      }
      CONVOY_UNROLLED for (std::size_t i = 0; i < kBlock; ++i) {
        window[i] =
            i < count ? Lanes::add_high(sums[i + 1], block[i], i + 1 < kBlock ? limb : limb_for_last) : sums[i + 1];
      }
      return sums[0];
    }

    [[gnu::always_inline]] void put(Row column) { *next_++ = column; }

    // Puts twice a column, plus that column of the squares of the block's limbs.
    [[gnu::always_inline]] void put_of_square(std::size_t index, Row column) {
      const Row limb = block[index / 2];
      put(index % 2 == 0 ? Lanes::add_low(column + column, limb, limb) : Lanes::add_high(column + column, limb, limb));
    }

    // Steps through [limbs, end), and stores every column.
    [[gnu::always_inline]] void finish(const Row* limbs, const Row* end) {
      for (; limbs != end; limbs += kBlock) {
        CONVOY_UNROLLED for (std::size_t i = 0; i < kBlock; ++i) put(step(limbs[i], limbs[i]));
      }
      CONVOY_UNROLLED for (std::size_t i = 0; i < kBlock; ++i) put(window[i]);
    }

    // With the folder's first limbs as the block: folds `count` columns, each of which makes the next, and returns the
    // one after them. They stay in place as digits, since a multiplication ignores the bits that were carried.
    [[gnu::always_inline]] Row fold(Row column, std::size_t count, Scan<Lanes>& scan) {
      CONVOY_UNROLLED for (std::size_t i = 0; i < count; ++i) {
        column = step(column, column) + Lanes::carry(column);
        put(column);
        scan.advance(i);
      }
      return column;
    }

    Row block[kBlock], window[kBlock];

   private:
    Row* next_;
  };

  // Each two limbs meet once. A block's first columns are then whole, so they are doubled, and its limbs meet
  // themselves.
  static void add_square(const Moduli& moduli, const Row* value, Scan<Lanes>& scan) {
    const Row* const end = value + moduli.layout.limbs;
    for (Row* columns = rows_at<Lanes>(moduli.columns);; columns += 2 * kBlock) {
      Sweep sweep(columns);
      sweep.load(value);
      CONVOY_UNROLLED for (std::size_t i = 0; i < kBlock; ++i) {
        sweep.put_of_square(i, sweep.step(sweep.block[i], sweep.block[i], i));
        scan.advance(i);
      }
      if ((value += kBlock) == end) {
        CONVOY_UNROLLED for (std::size_t i = 0; i < kBlock; ++i) sweep.put_of_square(kBlock + i, sweep.window[i]);
        return;
      }
      CONVOY_UNROLLED for (std::size_t i = 0; i < kBlock; ++i)
          sweep.put_of_square(kBlock + i, sweep.step(value[i], value[i]));
      sweep.finish(value + kBlock, end);
    }
  }

  [[gnu::noinline]] static void divide_by_r(const Moduli& moduli, Row* out, Scan<Lanes>& scan) {
    const std::size_t limbs = moduli.layout.limbs;
    const Row* const folder = rows_at<Lanes>(moduli.constants);
    const Row* const n = folder + limbs + 1;
    Row* columns = rows_at<Lanes>(moduli.columns);
    for (const Row* const last = columns + limbs - kBlock; columns != last; columns += kBlock) {
      Sweep sweep(columns + 1);
      sweep.load(folder);
      sweep.fold(columns[0], kBlock, scan);
      sweep.take(columns);
      sweep.finish(folder + kBlock, folder + limbs);
    }

    // The last block's last digit is the quotient. Its multiple of n cancels a column, so n / B lines up with the
    // folder.
    Sweep sweep(columns + 1);
    sweep.load(folder);
    const Row lowest = sweep.fold(columns[0], kBlock - 1, scan);
    const Row quotient = columns[kBlock - 1] = Lanes::add_low(Row{}, lowest, folder[limbs]);
    Row carry = Lanes::add_high(Lanes::carry(lowest + Lanes::kLimbMask), quotient, n[0]);
    sweep.load(n + 1);
    *out++ = next_limb<Lanes>(sweep.step(quotient, quotient), carry);
    sweep.put(Row{});
    sweep.take(columns);
    for (std::size_t first = kBlock; first != limbs; first += kBlock) {
      CONVOY_UNROLLED for (std::size_t i = 0; i < kBlock; ++i) {
        *out++ = next_limb<Lanes>(sweep.step(folder[first + i], n[first + i + 1]), carry);
        sweep.put(Row{});
      }
    }
    CONVOY_UNROLLED for (std::size_t i = 0; i + 1 < kBlock; ++i) {
      *out++ = next_limb<Lanes>(sweep.window[i], carry);
      sweep.put(Row{});
    }
  }
};

}  // namespace convoy::rsa
