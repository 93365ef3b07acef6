// The multiplier on plain words, for any processor. It is no faster than BIGNUM's, but it is constant time.
#include "core/base/number.h"
#include "core/rsa/cpu/rows.h"

namespace convoy::rsa {
namespace {

struct OneLane {
  using Row = Word;
  static constexpr std::size_t kLimbBits = 56;

  static Word limb(Word x) { return x & ((Word{1} << kLimbBits) - 1); }
  static Word select(Word mask, Word a, Word b) { return b ^ ((a ^ b) & mask); }
  static Word opaque(Word x) {
    asm("" : "+r"(x));
    return x;
  }
};

// Sums each column in turn, in a double word, which has room for 2^16 products. A word's multiplier is never idle for
// long, so this finds a true quotient, and keeps it in the scratch space.
struct WordColumns {
  static constexpr std::size_t kFolders = 0, kExcess = 1;

  static std::size_t constant_rows(std::size_t rows) { return rows + 1; }
  static std::size_t column_rows(std::size_t limbs, std::size_t /*rows*/) { return limbs; }
  static void prepare(const Layout& layout, Word* constants, const Word* given) {
    std::copy_n(given, constant_rows(layout.rows), constants);
  }

  static void multiply(const Moduli& moduli, Word* out, const Word* a, const Word* b) {
    using number::DoubleWord;
    const std::size_t limbs = moduli.layout.limbs;
    const Word* const n = moduli.constants;
    Word* const quotient = moduli.columns;
    DoubleWord sum = 0;
    for (std::size_t column = 0; column < 2 * limbs; ++column, sum >>= OneLane::kLimbBits) {
      for (std::size_t i = column < limbs ? 0 : column - limbs + 1; i < std::min(column, limbs); ++i) {
        sum += DoubleWord{a[i]} * b[column - i] + DoubleWord{quotient[i]} * n[column - i];
      }
      if (column < limbs) {
        sum += DoubleWord{a[column]} * b[0];
        quotient[column] = OneLane::limb(static_cast<Word>(sum) * n[limbs]);
        sum += DoubleWord{quotient[column]} * n[0];
      } else {
        out[column - limbs] = OneLane::limb(static_cast<Word>(sum));
      }
    }
  }

  static void square(const Moduli& moduli, Word* value, std::size_t times, Scan<OneLane>& /*scan*/) {
    while (times-- > 0) multiply(moduli, value, value, value);
  }
};

}  // namespace

Multiplier word_multiplier(std::size_t bits) {
  return MultiplierFrom<OneLane, WordColumns>::make(bits, 1, (bits + 8 + OneLane::kLimbBits - 1) / OneLane::kLimbBits);
}

}  // namespace convoy::rsa
