// Modular division by Bernstein and Yang's steps ("Fast constant-time gcd computation and modular inversion", 2019), in
// variable time.
#include "core/p256/cpu/numbers.h"

#include <algorithm>
#include <array>
#include <utility>

namespace convoy::p256 {
namespace {

constexpr int kSteps = 62;
constexpr Word kDigitMask = (Word{1} << kSteps) - 1;

// A signed number in digits of 62 bits. Only the last digit in use may be negative.
using Signed = std::array<std::int64_t, 5>;

Signed digits_of(const U256& a) {
  const auto digit = [](Word bits) { return static_cast<std::int64_t>(bits & kDigitMask); };
  return {digit(a[0]), digit(a[0] >> 62 | a[1] << 2), digit(a[1] >> 60 | a[2] << 4), digit(a[2] >> 58 | a[3] << 6),
          digit(a[3] >> 56)};
}

U256 residue_of(const Signed& a, const U256& modulus) {
  const auto bits = [&](std::size_t i) { return static_cast<Word>(a[i]); };
  return reduced({bits(0) | bits(1) << 62, bits(1) >> 2 | bits(2) << 60, bits(2) >> 4 | bits(3) << 58,
                  bits(3) >> 6 | bits(4) << 56},
                 a[4] >> 8, modulus);
}

// 62 steps take (f, g) to (ff * f + fg * g, gf * f + gg * g) / 2^62. The magnitudes in a row sum to at most 2^62.
struct Transition {
  std::int64_t ff, fg, gf, gg;
};

// Takes the lowest digits of f, which is odd, and g. `eta` is the paper's -delta.
Transition take_steps(std::int64_t& eta, Word f, Word g) {
  Word ff = 1, fg = 0, gf = 0, gg = 1;
  for (std::int64_t left = kSteps;;) {
    const int zeros = __builtin_ctzll(g | Word{1} << left);
    g >>= zeros;
    ff <<= zeros;
    fg <<= zeros;
    eta -= zeros;
    left -= zeros;
    if (left == 0) break;
    if (eta < 0) [[likely]] {
      eta = -eta;
      f = std::exchange(g, 0 - f);
      ff = std::exchange(gf, 0 - ff);
      fg = std::exchange(gg, 0 - fg);
    }
    // The next eta + 1 steps swap nothing, so they add whichever multiple of f clears as many bits of g. 3f xor 28 is
    // -1/f modulo 32.
    const Word mask = ((Word{1} << std::min(eta + 1, left)) - 1) & 31;
    const Word multiple = g * (3 * f ^ 28) & mask;
    g += multiple * f;
    gf += multiple * ff;
    gg += multiple * fg;
  }
  using std::int64_t;
  return {static_cast<int64_t>(ff), static_cast<int64_t>(fg), static_cast<int64_t>(gf), static_cast<int64_t>(gg)};
}

__int128_t product(std::int64_t a, std::int64_t b) {
  asm("" : "+r"(a), "+r"(b));  // Where GCC knows a factor's sign, it spends three multiplications on this.
  return __int128_t{a} * b;
}

// Applies the transition to the first `length` digits. With a modulus, it first adds the multiple of that which makes
// the division exact, and so a magnitude grows by at most half the modulus. The sums stay below 2^125.
template <bool kIsModular>
[[gnu::always_inline]] inline void apply(const Transition& t, Signed& f, Signed& g, std::size_t length,
                                         const Signed& modulus = {}, Word negated_inverse = 0) {
  __int128_t f_sum = 0, g_sum = 0;
  std::int64_t f_multiple = 0, g_multiple = 0;
#pragma GCC unroll 5
  for (std::size_t i = 0; i < length; ++i) {
    f_sum += product(t.ff, f[i]) + product(t.fg, g[i]);
    g_sum += product(t.gf, f[i]) + product(t.gg, g[i]);
    if constexpr (kIsModular) {
      if (i == 0) {
        f_multiple = static_cast<std::int64_t>(static_cast<Word>(f_sum) * negated_inverse << 2) >> 2;
        g_multiple = static_cast<std::int64_t>(static_cast<Word>(g_sum) * negated_inverse << 2) >> 2;
      }
      f_sum += product(f_multiple, modulus[i]);
      g_sum += product(g_multiple, modulus[i]);
    }
    if (i > 0) {
      f[i - 1] = static_cast<std::int64_t>(f_sum & kDigitMask);
      g[i - 1] = static_cast<std::int64_t>(g_sum & kDigitMask);
    }
    f_sum >>= kSteps;
    g_sum >>= kSteps;
  }
  f[length - 1] = static_cast<std::int64_t>(f_sum);
  g[length - 1] = static_cast<std::int64_t>(g_sum);
}

// Folds the last digits into the ones before, if they hold only a sign. Neither f nor g ever grows.
void shorten(Signed& f, Signed& g, std::size_t& length) {
  const auto is_sign = [](std::int64_t digit) { return digit == 0 || digit == -1; };
  if (length == 1 || !is_sign(f[length - 1]) || !is_sign(g[length - 1])) return;
  --length;
  f[length - 1] += std::exchange(f[length], 0) * (std::int64_t{1} << kSteps);
  g[length - 1] += std::exchange(g[length], 0) * (std::int64_t{1} << kSteps);
}

}  // namespace

// Throughout, d * value = f * numerator and e * value = g * numerator. After at most 12 rounds g is 0, and f is 1 or
// -1.
U256 divide(const U256& numerator, const U256& value, const Modulus& prime) {
  const Signed modulus = digits_of(prime.modulus());
  const Word negated_inverse = number::negated_inverse(prime.modulus()[0]);
  Signed f = modulus, g = digits_of(value), d = {}, e = digits_of(numerator);
  std::size_t length = f.size();
  for (std::int64_t eta = -1; (g[0] | g[1] | g[2] | g[3] | g[4]) != 0; shorten(f, g, length)) {
    const Transition transition = take_steps(eta, static_cast<Word>(f[0]), static_cast<Word>(g[0]));
    apply<false>(transition, f, g, length);
    apply<true>(transition, d, e, d.size(), modulus, negated_inverse);
  }
  U256 quotient = residue_of(d, prime.modulus());
  if (f[length - 1] < 0) number::subtract_mod(quotient, U256{}, quotient, prime.modulus());
  return quotient;
}

// Montgomery's trick. The factors of 2^-256 that the products gather on the way up cancel on the way down.
void divide_all(const U256& numerator, std::span<U256> values, const Modulus& prime, U256* scratch) {
  const auto multiply = [&](const U256& a, const U256& b) __attribute__((noinline)) { return prime.multiply(a, b); };
  scratch[0] = values[0];
  for (std::size_t i = 1; i < values.size(); ++i) scratch[i] = multiply(scratch[i - 1], values[i]);
  U256 quotient = divide(numerator, scratch[values.size() - 1], prime);
  for (std::size_t i = values.size() - 1; i > 0; --i) {
    const U256 value = std::exchange(values[i], multiply(quotient, scratch[i - 1]));
    quotient = multiply(quotient, value);
  }
  values[0] = quotient;
}

}  // namespace convoy::p256
