// How numbers lie in the lanes of vector registers, and the way in and out of them. All of it is constant time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace convoy::rsa {

using Word = std::uint64_t;

inline constexpr std::size_t kMostLanes = 8;

// At least 57 bits of a number in whole words, from this one up. It may read the next word.
inline Word bits_at(const Word* value, std::size_t position) {
  Word bits = 0;
  std::memcpy(&bits, reinterpret_cast<const std::uint8_t*>(value) + position / 8, sizeof bits);
  return bits >> position % 8;
}

// A row is a word for each lane of a register. Several numbers lie side by side in an array of rows, and each takes
// `width` neighbouring lanes. Its limbs, least significant first, run down the rows of its first lane, and then down
// those of the next. So with a width of 1 each lane is a number, and with a width of `lanes` one number fills them all.
//
// B is 2^limb_bits, at most 2^56, and Montgomery's R is B^limbs.
struct Layout {
  std::size_t lanes;
  std::size_t width;
  std::size_t limb_bits;
  std::size_t limbs;
  std::size_t rows;  // Enough for the limbs. Any places beyond them hold zeros.

  bool operator==(const Layout&) const = default;

  std::size_t numbers() const { return lanes / width; }
  std::size_t words() const { return rows * lanes; }
  std::size_t r_bits() const { return limbs * limb_bits; }

  // Whole words that hold a number below R, and a word more, which the functions below may touch.
  std::size_t plain_words() const { return r_bits() / 64 + 2; }

  // Sets one of the numbers in `to` to a value's remainder by R.
  void put(Word* to, std::size_t number, const Word* value) const;

  // Adds a value's quotient by R to one of the numbers. The value is twice the plain words, and the sum is below R.
  void add_quotient(Word* to, std::size_t number, const Word* value) const;

  // The reverse of `put`. The limbs may exceed B, but their sum must be below R.
  void get(Word* value, const Word* from, std::size_t number) const;

  void copy(Word* to, const Word* from, std::size_t number) const;
};

}  // namespace convoy::rsa
