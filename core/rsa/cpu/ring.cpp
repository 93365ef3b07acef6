#include "core/rsa/cpu/ring.h"

#include <algorithm>
#include <bit>

namespace convoy::rsa {
namespace {

using number::MutableWords;
using number::Words;

// x = x / 2^bits mod n, which is at most n if x was. `factor` is -1 / n mod 2^bits, and the top words are spare.
void divide_by_power_of_two(MutableWords x, std::size_t bits, Words n, Word factor) {
  number::add_multiple(x, n, x[0] * factor & ((Word{1} << bits) - 1));
  for (std::size_t i = 0; i + 1 < x.size(); ++i) x[i] = x[i] >> bits | x[i + 1] << (64 - bits);
  x.back() = 0;
}

std::size_t whole_rows(std::size_t words) { return (words + kMostLanes - 1) / kMostLanes * kMostLanes; }

}  // namespace

Ring::Ring(const Multiplier& multiplier, std::size_t most_residues)
    : multiplier_(multiplier),
      numbers_(layout().numbers()),
      scratch_(multiplier.column_rows * layout().lanes + (2 + most_residues) * layout().words() +
               whole_rows(2 * layout().plain_words())),
      moduli_{layout(), nullptr, scratch_.take(multiplier.column_rows * layout().lanes).data()},
      one_(make_residues()),
      factor_(make_residues()),
      plain_(scratch_.take(whole_rows(2 * layout().plain_words()))) {
  for (std::size_t number = 0; number < numbers_; ++number) one_[number * layout().width] = 1;
}

std::size_t Ring::multiple_offset(std::size_t number, std::size_t doublings) const {
  return r_squared_offset() + layout().words() + (number * multiple_count() + doublings) * multiple_words();
}

void Ring::set_moduli(const PerNumber<Bytes>& moduli, const PerNumber<Bytes>& seeds) {
  if (constants_.empty()) {
    const std::size_t given_words = (1 + multiplier_.folders) * layout().words() + layout().lanes;
    own_constants_ = Scratch(given_words + constant_words());
    given_ = own_constants_.take(given_words);
    constants_ = own_constants_.take(constant_words());
  }
  for (std::size_t number = 0; number < numbers_; ++number) prepare_modulus(number, moduli[number]);
  multiplier_.prepare(layout(), constants_.data(), given_.data());
  use_constants(constants_.data());
  make_r_squared(seeds);
}

// Makes its multiples, and what the multiplier is to be given.
void Ring::prepare_modulus(std::size_t number, Bytes modulus) {
  const auto multiple = [&](std::size_t i) { return constants_.subspan(multiple_offset(number, i), multiple_words()); };
  const MutableWords n = multiple(0);
  number::copy(n, modulus);
  for (std::size_t i = 1; i < multiple_count(); ++i) number::add(multiple(i), multiple(i - 1), multiple(i - 1));

  const Word factor = number::negated_inverse(n[0]) & ((Word{1} << layout().limb_bits) - 1);
  set(given_, number, modulus);
  given_.last(layout().lanes)[number * layout().width] = factor;
  number::copy(plain_, number::Number<1>{1});
  for (std::size_t power = 1; power <= multiplier_.folders; ++power) {
    divide_by_power_of_two(plain_.first(n.size()), layout().limb_bits, n, factor);
    layout().put(&given_[power * layout().words()], number, plain_.data());
  }
}

// Say that R is 2^(bits + spare). Either kind of seed gives 2^(4 * bits) / R, and 2^(4 * spare) / R times that is R^2.
void Ring::make_r_squared(const PerNumber<Bytes>& seeds) {
  const Residues out = constants_.subspan(r_squared_offset(), layout().words());
  if (8 * seeds[0].size() > bits()) {
    reduce(out, seeds);
  } else {
    for (std::size_t number = 0; number < numbers_; ++number) set(out, number, seeds[number]);
    multiplier_.square(moduli_, out.data(), 1, nullptr);
  }
  const std::size_t exponent = 4 * (layout().r_bits() - bits());
  std::ranges::fill(plain_, 0);
  plain_[exponent / 64] = Word{1} << exponent % 64;
  for (std::size_t number = 0; number < numbers_; ++number) layout().put(factor_.data(), number, plain_.data());
  multiply(out, out, factor_);
}

void Ring::set(Residues out, std::size_t number, Bytes value) {
  number::copy(plain_.first(layout().plain_words()), value);
  layout().put(out.data(), number, plain_.data());
}

Words Ring::least(Residues product, std::size_t number) {
  layout().get(plain_.data(), product.data(), number);
  const MutableWords value = plain_.first(multiple_words()), less = plain_.last(value.size());
  for (std::size_t doublings = multiple_count(); doublings-- > 0;) {
    const Word borrow =
        number::subtract(less, value, {moduli_.constants + multiple_offset(number, doublings), value.size()});
    number::select(value, number::mask_of(borrow), value, less);
  }
  return value.first(value.size() - 1);
}

void Ring::reduce(Residues out, const PerNumber<Bytes>& values) {
  for (std::size_t number = 0; number < numbers_; ++number) set(out, number, values[number]);
  multiply(out, out, one_);
  for (std::size_t number = 0; number < numbers_; ++number) {
    number::copy(plain_, values[number]);
    layout().add_quotient(out.data(), number, plain_.data());
  }
}

Words Ring::montgomery_one() {
  times_r(factor_, one_);
  return factor_;
}

// The base for the numbers whose exponent has the bit, and 1 for the others.
Words Ring::base_or_one(Words base, const PerNumber<Word>& exponents, Word bit) {
  const auto has_bit = [&](Word exponent) { return (exponent & bit) != 0; };
  if (std::all_of(exponents.begin(), exponents.begin() + numbers_, has_bit)) return base;
  montgomery_one();
  for (std::size_t number = 0; number < numbers_; ++number) {
    if (has_bit(exponents[number])) layout().copy(factor_.data(), base.data(), number);
  }
  return factor_;
}

void Ring::raise_var(Residues out, Words base, const PerNumber<Word>& exponents) {
  Word bits_left = 0;
  for (std::size_t number = 0; number < numbers_; ++number) bits_left |= exponents[number];
  Word bit = std::bit_floor(bits_left);
  number::copy(out, base_or_one(base, exponents, bit));
  while (bit > 1) {
    bits_left ^= bit;
    const Word next = std::bit_floor(bits_left | 1);
    multiplier_.square(moduli_, out.data(), std::countl_zero(next) - std::countl_zero(bit), nullptr);
    if (bits_left != 0) multiply(out, out, base_or_one(base, exponents, next));
    bit = next;
  }
}

void Ring::raise(Residues value, const PerNumber<const Word*>& exponents) {
  if (table_.empty()) {
    own_table_ = Scratch((multiplier_.table_rows + 1 + kLookupRows) * layout().lanes);
    table_ = own_table_.take(multiplier_.table_rows * layout().lanes);
    indexes_ = own_table_.take((1 + kLookupRows) * layout().lanes);  // The lookup's scratch space follows them.
  }
  multiplier_.store_entry(layout(), table_.data(), 0, montgomery_one().data());
  number::copy(factor_, value);
  for (std::size_t entry = 1; entry < kTableEntries; ++entry) {
    if (entry > 1) multiply(factor_, factor_, value);
    multiplier_.store_entry(layout(), table_.data(), entry, factor_.data());
  }

  const auto square_and_look_up = [&](std::size_t times, Residues out, std::size_t position) {
    for (std::size_t number = 0; number < numbers_; ++number) {
      const Word index = bits_at(exponents[number], position) & (kTableEntries - 1);
      std::fill_n(&indexes_[number * layout().width], layout().width, index);
    }
    const Lookup lookup = {out.data(), table_.data(), indexes_.data(), &indexes_[layout().lanes]};
    multiplier_.square(moduli_, value.data(), times, &lookup);
  };
  std::size_t position = (bits() - 1) / kWindowBits * kWindowBits;
  square_and_look_up(0, value, position);
  while (position > 0) {
    position -= kWindowBits;
    square_and_look_up(kWindowBits, factor_, position);
    multiply(value, value, factor_);
  }
}

}  // namespace convoy::rsa
