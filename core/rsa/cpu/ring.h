// Arithmetic and powers modulo several odd numbers side by side, over any multiplier.
#pragma once

#include <array>
#include <bit>
#include <cstddef>

#include "core/rsa/cpu/multiplier.h"
#include "core/rsa/cpu/scratch.h"

namespace convoy::rsa {

// Only the first Ring::numbers() count.
template <class T>
using PerNumber = std::array<T, kMostLanes>;

// Rows that hold a residue of each modulus n, below 16n. They belong to a ring.
using Residues = number::MutableWords;

// Constant time, except where a name says otherwise. Values come as little-endian bytes. The Montgomery form of x is
// x * R, and an output may be an input.
class Ring {
 public:
  Ring(const Multiplier& multiplier, std::size_t most_residues);
  Ring(const Ring&) = delete;

  const Layout& layout() const { return multiplier_.layout; }
  std::size_t bits() const { return multiplier_.bits; }
  std::size_t numbers() const { return numbers_; }
  Residues make_residues() { return scratch_.take(layout().words()); }

  // The moduli have the multiplier's bits. Each seed is 2^(2 * the seed's bits), reduced by its modulus, or by the
  // product of two such moduli if it is twice as long.
  void set_moduli(const PerNumber<Bytes>& moduli, const PerNumber<Bytes>& seeds);

  // All that `set_moduli` has worked out. Another ring of the same layout may use a copy, which must outlive that use.
  number::Words constants() const { return {moduli_.constants, constant_words()}; }
  void use_constants(const Word* constants) { moduli_.constants = constants; }

  // For a value below R.
  void set(Residues out, std::size_t number, Bytes value);

  // The least residue of a product, which lasts until the ring's next call.
  number::Words least(Residues product, std::size_t number);

  // out = a * b / R.
  void multiply(Residues out, number::Words a, number::Words b) {
    multiplier_.multiply(moduli_, out.data(), a.data(), b.data());
  }
  void times_r(Residues out, Residues a) { multiply(out, a, r_squared()); }
  number::Words r_squared() const { return constants().subspan(r_squared_offset(), layout().words()); }

  // out = value / R, for values of up to twice the multiplier's bits that are below R times their moduli.
  void reduce(Residues out, const PerNumber<Bytes>& values);

  // These take and give Montgomery forms. The first one's timing shows its exponents, and its `out` is not `base`. The
  // second one's exponents have the multiplier's bits, and a word of zeros above them.
  void raise_var(Residues out, number::Words base, const PerNumber<Word>& exponents);
  void raise(Residues value, const PerNumber<const Word*>& exponents);

 private:
  // The constants are the multiplier's own, R^2 mod n, and then in whole words n, 2n and perhaps 4n for each number.
  std::size_t r_squared_offset() const { return multiplier_.constant_rows * layout().lanes; }
  std::size_t multiple_words() const { return multiplier_.bits / 64 + 1; }
  std::size_t multiple_count() const { return std::bit_width(multiplier_.excess); }
  std::size_t multiple_offset(std::size_t number, std::size_t doublings) const;
  std::size_t constant_words() const { return multiple_offset(numbers_, 0); }

  void prepare_modulus(std::size_t number, Bytes modulus);
  void make_r_squared(const PerNumber<Bytes>& seeds);
  number::Words montgomery_one();
  number::Words base_or_one(number::Words base, const PerNumber<Word>& exponents, Word bit);

  const Multiplier& multiplier_;
  const std::size_t numbers_;
  Scratch scratch_;
  Moduli moduli_;
  Residues one_, factor_;
  number::MutableWords plain_;  // Room for a number of twice the length, in whole words.

  // These are empty until they are needed.
  Scratch own_constants_, own_table_;
  number::MutableWords given_, constants_, table_, indexes_;
};

}  // namespace convoy::rsa
