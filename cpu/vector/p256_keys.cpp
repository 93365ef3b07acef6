#include "cpu/vector/p256_keys.h"

#include <bit>

namespace convoy::vector {
namespace {

using Element = Number<4>;  // x * R mod p, with R = 2^256.

constexpr std::size_t kSlots = 4096;

constexpr Number<4> kPrime = {0xFFFFFFFFFFFFFFFF, 0x00000000FFFFFFFF, 0, 0xFFFFFFFF00000001};
constexpr Number<4> kRSquared = {3, 0xFFFFFFFBFFFFFFFF, 0xFFFFFFFFFFFFFFFE, 0x00000004FFFFFFFD};
constexpr Element kOne = {1, 0xFFFFFFFF00000000, 0xFFFFFFFFFFFFFFFF, 0x00000000FFFFFFFE};  // R - p.
constexpr Element kThree = {3, 0xFFFFFFFD00000000, 0xFFFFFFFFFFFFFFFF, 0x00000002FFFFFFFC};
constexpr Element kMinusB = {0x2763209DD63B4220, 0x530FFA33877BCF6F, 0x1A5DDF5408DED129, 0x23CFF9E1FB78B7CC};

// a * b / R mod p, though perhaps not below p. As p is -1 mod 2^64, each of the first four columns is a word of the
// quotient, and p + 1 has only two words that are not 0.
[[gnu::always_inline]] inline Element multiply(const Element& a, const Element& b) {
  Number<8> words;
  Column column;
#pragma GCC unroll 8
  for (std::size_t k = 0; k < 8; ++k) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      if (k - i < 4) column.add_product(a[i], b[k - i]);
    }
    if (k - 3 < 4) column.add_product(words[k - 3], kPrime[3]);
    if (k - 1 < 4) column.add_product(words[k - 1], kPrime[1] + 1);
    words[k] = column.finish();
  }
  Element out = {words[4], words[5], words[6], words[7]};
  add(out, kOne, 0 - column.low());
  return out;
}

// a^(2^squarings) * b, below p.
Element square_and_multiply(Element a, int squarings, const Element& b) {
  for (int i = 0; i < squarings; ++i) a = multiply(a, a);
  a = multiply(a, b);
  reduce_once(a, kPrime);
  return a;
}

Element times(const Element& a, const Element& b) { return square_and_multiply(a, 0, b); }

// x^3 - 3x + b.
Element y_squared_at(const Number<4>& x) {
  const Element element = times(x, kRSquared);
  return difference(times(difference(times(element, element), kThree, kPrime), element), kMinusB, kPrime);
}

// The number a^((p + 1) / 4), which is a square root of a if it has one. That exponent is
// (((2^32 - 1) * 2^32 + 1) * 2^96 + 1) * 2^94.
Number<4> square_root(const Element& a) {
  Element power = a;
  for (int ones = 1; ones < 32; ones *= 2) power = square_and_multiply(power, ones, power);
  return square_and_multiply(square_and_multiply(square_and_multiply(power, 32, a), 96, a), 94, {1});
}

bool is_square_of(const Element& square, const Number<4>& root) {
  const Element element = times(root, kRSquared);
  return times(element, element) == square;
}

std::optional<Number<4>> coordinate(const workloads::P256Number& big_endian) {
  const Number<4> number = number_of(big_endian);
  Number<4> excess = number;
  return subtract(excess, kPrime) ? std::optional(number) : std::nullopt;
}

}  // namespace

Number<4> number_of(const workloads::P256Number& big_endian) {
  Number<4> number;
  reverse_bytes(number.data(), std::bit_cast<Number<4>>(big_endian).data(), number.size());
  return number;
}

std::optional<Point> P256Keys::point_of(const workloads::P256Request& request) {
  using enum workloads::P256KeyForm;
  const auto x = coordinate(request.key_x);
  if (!x) return std::nullopt;
  const auto form = request.key_form;
  if (form == kCompressedEven || form == kCompressedOdd) return decompress(*x, form == kCompressedOdd);
  const auto y = coordinate(request.key_y);
  if (form != kUncompressed || !y || !is_square_of(y_squared_at(*x), *y)) return std::nullopt;
  return Point{*x, *y};
}

std::optional<Point> P256Keys::decompress(const Number<4>& x, bool is_odd) {
  decompressed_.resize(kSlots);
  Point& slot = decompressed_[x[0] % kSlots];
  if (slot.x != x || slot.y == Number<4>{}) {
    const Element y_squared = y_squared_at(x);
    const Number<4> y = square_root(y_squared);
    if (!is_square_of(y_squared, y)) return std::nullopt;
    slot = {x, y};
  }
  return (slot.y[0] % 2 == 1) == is_odd ? slot : Point{x, difference({}, slot.y, kPrime)};
}

}  // namespace convoy::vector
