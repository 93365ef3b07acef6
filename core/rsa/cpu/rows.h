// What the multipliers share: the table of powers, and the way from a class over rows to a Multiplier.
//
// A multiplier is a template over its `Lanes`, which are the processor's in the product, and a stand-in, upper bounds
// or faulty lanes in the tests. They have a type Row with the compiler's vector arithmetic, kLimbBits, and these:
//
//   limb(x), carry(x)     The low kLimbBits bits of each lane, and the rest.
//   select(mask, a, b)    a in the lanes where the mask is all ones, and b where it is 0.
//   opaque(x)             x, but the compiler may not regroup the sum around it, or turn a mask into a branch.
//
// These templates have no lambdas, because GCC does not extend a target region to them.
#pragma once

#include <cstddef>

#include "core/rsa/cpu/multiplier.h"

// The multipliers' short arrays must live in registers, so every loop over one is unrolled, and its function inlined.
#define CONVOY_UNROLLED _Pragma("GCC unroll 20")

namespace convoy::rsa {

template <class Lanes>
auto* rows_at(Word* words) {
  return reinterpret_cast<typename Lanes::Row*>(words);
}
template <class Lanes>
auto* rows_at(const Word* words) {
  return reinterpret_cast<const typename Lanes::Row*>(words);
}

// Returns the lowest limb of column + carry, and leaves the rest in `carry`.
template <class Lanes, class Row>
[[gnu::always_inline]] inline Row next_limb(Row column, Row& carry) {
  const Row sum = column + carry;
  carry = Lanes::opaque(Lanes::carry(sum));
  return Lanes::limb(sum);
}

// Answers a Lookup a row at a time, so that a multiplier can do it on the pipes that it leaves idle. The table holds
// the first row of every entry, then the next, and so on. Short limbs lie two rows to one.
template <class Lanes>
class Scan {
 public:
  using Row = typename Lanes::Row;
  static constexpr std::size_t kPacked = Lanes::kLimbBits < 32 ? 2 : 1;

  static void store_entry(const Layout& layout, Word* table, std::size_t entry, const Word* value) {
    const Row* const rows = rows_at<Lanes>(value);
    for (std::size_t row = 0; row < layout.rows; row += kPacked) {
      const bool is_pair = kPacked == 2 && row + 1 < layout.rows;
      rows_at<Lanes>(table)[row / kPacked * kTableEntries + entry] =
          is_pair ? rows[row] | rows[row + 1] << 32 : rows[row];
    }
  }

  // Without a lookup it has nothing to do.
  Scan(const Layout& layout, const Lookup* lookup) {
    if (!lookup) return;
    out_ = rows_at<Lanes>(lookup->out);
    end_ = out_ + layout.rows;
    entries_ = rows_at<Lanes>(lookup->table);
    masks_ = rows_at<Lanes>(lookup->scratch);
    for (std::size_t bit = 0; bit < kWindowBits; ++bit) {
      masks_[bit] = Lanes::opaque(Row{} - (*rows_at<Lanes>(lookup->indexes) >> bit & 1));
    }
  }

  // Finds the next row.
  [[gnu::always_inline]] void advance() {
    if (out_ != end_) emit(choose<0, kWindowBits>(entries_));
  }

  // The same in small steps, from 0 to kParts, for a multiplier that has no long pauses. Later steps do nothing.
  static constexpr std::size_t kPartBits = 2, kParts = kTableEntries >> kPartBits;
  [[gnu::always_inline]] void advance(std::size_t step) {
    if (out_ == end_) return;
    Row* const parts = masks_ + kWindowBits;
    if (step < kParts) parts[step] = choose<0, kPartBits>(entries_ + (step << kPartBits));
    if (step == kParts) emit(choose<kPartBits, kWindowBits>(parts));
  }

  void finish() {
    while (out_ != end_) advance();
  }

 private:
  // Among the entries that differ only in these bits of their indexes.
  template <std::size_t kFirstBit, std::size_t kEndBit>
  [[gnu::always_inline]] Row choose(const Row* entries) const {
    if constexpr (kFirstBit == kEndBit) {
      return *entries;
    } else {
      const Row first = choose<kFirstBit, kEndBit - 1>(entries);
      const Row second = choose<kFirstBit, kEndBit - 1>(entries + (1 << (kEndBit - 1 - kFirstBit)));
      return Lanes::opaque(Lanes::select(masks_[kEndBit - 1], second, first));
    }
  }

  [[gnu::always_inline]] void emit(Row found) {
    entries_ += kTableEntries;
    *out_++ = kPacked == 2 ? found & 0xFFFFFFFF : found;
    if (kPacked == 2 && out_ != end_) *out_++ = found >> 32;
  }

  Row* out_ = nullptr;
  Row* end_ = nullptr;
  const Row* entries_ = nullptr;
  Row* masks_ = nullptr;  // One for each bit of the indexes, and then the parts.
  static_assert(kWindowBits + kParts <= kLookupRows);
};

// `Arithmetic` has a Multiplier's first three functions and its sizes, but over rows. Its `square` need not finish its
// Scan.
template <class Lanes, class Arithmetic>
class MultiplierFrom {
 public:
  static Multiplier make(std::size_t bits, std::size_t width, std::size_t limbs) {
    const std::size_t rows = (limbs + width - 1) / width;
    constexpr std::size_t kRowBytes = sizeof(typename Lanes::Row);
    return {.layout = {kRowBytes / sizeof(Word), width, Lanes::kLimbBits, limbs, rows},
            .bits = bits,
            .folders = Arithmetic::kFolders,
            .excess = Arithmetic::kExcess,
            .constant_rows = Arithmetic::constant_rows(rows),
            .column_rows = Arithmetic::column_rows(limbs, rows),
            .table_rows = (rows + Scan<Lanes>::kPacked - 1) / Scan<Lanes>::kPacked * kTableEntries,
            .prepare = prepare,
            .multiply = multiply,
            .square = square,
            .store_entry = Scan<Lanes>::store_entry};
  }

 private:
  static void prepare(const Layout& layout, Word* constants, const Word* given) {
    Arithmetic::prepare(layout, rows_at<Lanes>(constants), rows_at<Lanes>(given));
  }

  static void multiply(const Moduli& moduli, Word* out, const Word* a, const Word* b) {
    Arithmetic::multiply(moduli, rows_at<Lanes>(out), rows_at<Lanes>(a), rows_at<Lanes>(b));
  }

  static void square(const Moduli& moduli, Word* value, std::size_t times, const Lookup* lookup) {
    Scan<Lanes> scan(moduli.layout, lookup);
    Arithmetic::square(moduli, rows_at<Lanes>(value), times, scan);
    scan.finish();
  }
};

}  // namespace convoy::rsa
