#include "core/rsa/cpu/ring.h"

#include <algorithm>
#include <bit>

#include "core/rsa/cpu/limbs.h"

namespace convoy::rsa {
namespace {

using number::Word;

// A wider window saves fewer multiplications than it costs to read its table, up to primes of 2,048 bits.
constexpr std::size_t kWindowBits = 5;
constexpr std::size_t kTableEntries = std::size_t{1} << kWindowBits;

// The storage holds n, the folder, the inverse and the columns.
Moduli moduli_in(SecretVector<Row>& storage, std::size_t length) {
  storage.resize(4 * length + kBlockLimbs);
  return {length, &storage[0], &storage[length], &storage[2 * length], &storage[2 * length + kBlockLimbs]};
}

Row windows_at(const PerLane<Limbs>& exponents, std::size_t position) {
  Row windows;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    windows.lanes[lane] = bits_from(bytes_of(exponents[lane]), position) & (kTableEntries - 1);
  }
  return windows;
}

}  // namespace

Ring::Ring(const Multiplier& multiplier, std::size_t bits)
    : multiplier_(multiplier),
      bits_(bits),
      moduli_(moduli_in(storage_, length_for(bits))),
      r_squared_(make_residues()),
      one_(make_residues()),
      factor_(make_residues()),
      words_(2 * (bits / 64 + 1)) {
  std::ranges::fill(one_[0].lanes, 1);
}

void Ring::set_modulus(std::size_t lane, const ModulusConstants& constants) {
  if (values_[lane].data() == constants.value.data()) return;
  values_[lane] = constants.value;
  Row* next = storage_.data();
  for (const Limbs part : {constants.n, constants.folder, constants.inverse}) next = set_lane(next, lane, part);
  set_lane(r_squared_.data(), lane, constants.r_squared);
}

void Ring::reduce(Residues& out, const PerLane<Bytes>& values) {
  wide_.resize(2 * moduli_.length);
  for (std::size_t lane = 0; lane < kLanes; ++lane) put(wide_, lane, values[lane]);
  multiplier_.reduce(moduli_, out.data(), wide_.data());
}

void Ring::read(number::MutableWords out, const Residues& value, std::size_t lane) {
  const number::MutableWords residue = std::span(words_).first(words_.size() / 2);
  const number::MutableWords modulus = std::span(words_).last(words_.size() / 2);
  get(residue, value, lane);
  number::copy(modulus, values_[lane]);
  number::reduce_once(residue, modulus);
  number::reduce_once(residue, modulus);
  number::copy(out, residue);
}

// The base in the lanes whose exponent has the bit, and 1 in the others.
const Residues& Ring::base_or_one(const Residues& base, const PerLane<Word>& exponents, Word bit) {
  if (std::ranges::all_of(exponents, [&](Word exponent) { return (exponent & bit) != 0; })) return base;
  over_r(factor_, r_squared_);
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    if ((exponents[lane] & bit) == 0) continue;
    for (std::size_t i = 0; i < base.size(); ++i) factor_[i].lanes[lane] = base[i].lanes[lane];
  }
  return factor_;
}

void Ring::raise_to_public(Residues& out, const Residues& base, const PerLane<Word>& exponents) {
  Word any = 0;
  for (const Word exponent : exponents) any |= exponent;
  Word bit = std::bit_floor(any);
  out = base_or_one(base, exponents, bit);
  while ((bit /= 2) != 0) {
    square(out, out);
    if ((any & bit) != 0) multiply(out, out, base_or_one(base, exponents, bit));
  }
}

void Ring::tabulate_powers(const Residues& base) {
  const std::size_t rows = moduli_.length / 2;
  table_.resize(kTableEntries * rows);
  over_r(factor_, r_squared_);
  for (std::size_t entry = 0; entry < kTableEntries; ++entry) {
    if (entry > 0) multiply(factor_, factor_, base);
    for (std::size_t i = 0; i < rows; ++i) {
      Row packed;
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        packed.lanes[lane] = factor_[2 * i].lanes[lane] | factor_[2 * i + 1].lanes[lane] << 32;
      }
      table_[entry * rows + i] = packed;
    }
  }
}

void Ring::raise_to_secret(Residues& value, const PerLane<Limbs>& exponents) {
  const auto look_up = [&](Residues& out, std::size_t position) {
    multiplier_.look_up(moduli_.length, out.data(), table_.data(), kTableEntries, windows_at(exponents, position));
  };
  tabulate_powers(value);
  std::size_t position = (bits_ - 1) / kWindowBits * kWindowBits;
  look_up(value, position);
  while (position > 0) {
    position -= kWindowBits;
    look_up(factor_, position);
    for (std::size_t i = 0; i < kWindowBits; ++i) square(value, value);
    multiply(value, value, factor_);
  }
}

}  // namespace convoy::rsa
