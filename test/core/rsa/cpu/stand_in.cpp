#include "test/core/rsa/cpu/stand_in.h"

#include <algorithm>
#include <bit>

#include "core/rsa/cpu/avx2_multiplier.h"
#include "core/rsa/cpu/ifma_multiplier.h"
#include "test/support/ifma_stand_in.h"

namespace convoy::test {
namespace {

using rsa::Word;

bool loses_this_carry() { return carries_to_keep >= 0 && carries_to_keep-- == 0; }

struct Ifma : rsa::Limbs52<IfmaStandIn> {
  [[gnu::noinline]] static Row carry(Row x) { return loses_this_carry() ? Row{} : Limbs52::carry(x); }
};

// AVX2's movements between lanes, for any type of row.
template <class Row, std::size_t kLanesEach>
struct Avx2Moves {
  static constexpr std::size_t kWidth = kLanesEach, kLimbBits = 29;
  static constexpr Word kLimbMask = (Word{1} << kLimbBits) - 1;

  static Row opaque(Row x) { return x; }
  static Row limb(Row x) { return x & kLimbMask; }
  static Row select(Row mask, Row a, Row b) { return (a & mask) | (b - (b & mask)); }

  static Row spread(Row x, std::size_t place = 0) {
    return {x[place], x[1 / kWidth * kWidth + place], x[2 / kWidth * kWidth + place], x[3 / kWidth * kWidth + place]};
  }
  static Row down(Row x) { return {x[1], kWidth == 2 ? 0 : x[2], x[3], 0}; }
  static Row up(Row x) { return {kWidth == 2 ? 0 : x[3], x[0], kWidth == 2 ? 0 : x[1], x[2]}; }
};

// A row of words, with the vector arithmetic that the multipliers use. If they are upper bounds, each result is a bound
// too. That takes an argument only for a difference. The AVX2 multiplier adds its product with one digit to a product
// with the sum of two, and the total is within its bound if a difference of bounds stands for the difference.
template <std::size_t kLanes, bool kIsBound>
struct Words {
  Word& operator[](std::size_t lane) { return lanes[lane]; }
  Word operator[](std::size_t lane) const { return lanes[lane]; }

  template <class Function>
  Words with(const Words& other, const Function& function) const {
    Words out;
    for (std::size_t i = 0; i < kLanes; ++i) out.lanes[i] = function(lanes[i], other.lanes[i]);
    return out;
  }
  static Words all(Word word) {
    Words out;
    std::ranges::fill(out.lanes, word);
    return out;
  }

  Words operator+(const Words& other) const {
    return with(other, [](Word a, Word b) {
      if (kIsBound && a + b < a) bounds_seen.has_overflowed = true;
      return a + b;
    });
  }
  Words operator-(const Words& other) const {
    return with(other, [](Word a, Word b) { return kIsBound && a < b ? 0 : a - b; });
  }
  Words operator&(const Words& other) const {
    return with(other, [](Word a, Word b) { return kIsBound ? std::min(a, b) : a & b; });
  }
  Words operator|(const Words& other) const {
    return with(other, [](Word a, Word b) { return kIsBound ? 2 * std::bit_floor(a | b | 1) - 1 : a | b; });
  }
  Words operator>>(Word bits) const {
    return with(all(bits), [](Word a, Word b) { return a >> b; });
  }
  Words operator<<(Word bits) const {
    return with(all(bits), [](Word a, Word b) { return a << b; });
  }
  Words operator+(Word word) const { return *this + all(word); }
  Words operator&(Word word) const { return *this & all(word); }
  template <class Term>
  void operator+=(const Term& term) {
    *this = *this + term;
  }

  Word lanes[kLanes];
};

template <std::size_t kWidth>
struct Avx2 : Avx2Moves<Words<4, false>, kWidth> {
  using Row = Words<4, false>;

  static Row carry(Row x) { return loses_this_carry() ? Row{} : x >> Avx2::kLimbBits; }
  static Row times(Row x, Row y) {
    return x.with(y,
                  [](Word a, Word b) { return Word{1} * static_cast<std::int32_t>(a) * static_cast<std::int32_t>(b); });
  }
};

template <class Row>
Row note_carry(Row carry) {
  bounds_seen.can_carry.push_back(std::ranges::max(carry.lanes) > 0);
  return carry;
}

template <std::size_t kWidth>
struct Avx2Bounds : Avx2Moves<Words<4, true>, kWidth> {
  using Row = Words<4, true>;

  static Row carry(Row x) { return note_carry(x >> Avx2Bounds::kLimbBits); }
  static Row times(Row x, Row y) {
    return x.with(y, [](Word a, Word b) {
      bounds_seen.has_overflowed |= (a | b) >> 31 != 0;
      return a * b;
    });
  }
};

struct IfmaBounds {
  using Row = Words<8, true>;
  static constexpr std::size_t kLimbBits = Ifma::kLimbBits;
  static constexpr Word kLimbMask = Ifma::kLimbMask;

  static Row opaque(Row x) { return x; }
  static Row limb(Row x) { return x & kLimbMask; }
  static Row carry(Row x) { return note_carry(x >> kLimbBits); }
  static Row select(Row /*mask*/, Row a, Row b) { return a | b; }

  // Half of a product is 0 if a factor is, and otherwise any limb.
  static Row add_low(Row sum, Row x, Row y) {
    return sum + x.with(y, [](Word a, Word b) { return a == 0 || b == 0 ? 0 : kLimbMask; });
  }
  static Row add_high(Row sum, Row x, Row y) { return add_low(sum, x, y); }
  static Row permute(Row x, Row from) {
    return from.with(from, [&](Word lane, Word /*same*/) { return x[lane % 8]; });
  }
  static unsigned carries_between(Row /*without*/, Row /*with*/, Row /*flag*/) { return 0; }
  static Row blend(unsigned /*lanes*/, Row a, Row b) { return a | b; }
};

}  // namespace

rsa::Multiplier avx2_stand_in(std::size_t bits, std::size_t numbers) {
  return rsa::avx2_multiplier_over<Avx2>(bits, numbers);
}
rsa::Multiplier ifma_stand_in(std::size_t bits, std::size_t numbers) {
  return rsa::ifma_multiplier_over<Ifma>(bits, numbers);
}
rsa::Multiplier avx2_bounds(std::size_t bits, std::size_t numbers) {
  return rsa::avx2_multiplier_over<Avx2Bounds>(bits, numbers);
}
rsa::Multiplier ifma_bounds(std::size_t bits, std::size_t numbers) {
  return rsa::ifma_multiplier_over<IfmaBounds>(bits, numbers);
}

void settle_five_rows(Word* out, const Word* columns) {
  rsa::IfmaSpread<Ifma, 5>::settle(rsa::rows_at<Ifma>(out), rsa::rows_at<Ifma>(columns));
}

}  // namespace convoy::test
