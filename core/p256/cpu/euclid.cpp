// Each algorithm here takes many steps on single words, gathers them in a matrix, and applies that to whole numbers.
#include "core/p256/cpu/euclid.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace convoy::p256 {
namespace {

using std::int64_t;

constexpr int kDigitBits = 62;
constexpr int64_t kDigitMask = (int64_t{1} << kDigitBits) - 1;
constexpr std::size_t kDigits = 5;

// A signed number in digits of 62 bits. Only the last digit in use may be negative.
using Signed = std::array<int64_t, kDigits>;

Signed digits_of(const U256& a) {
  const auto digit = [](Word bits) { return static_cast<int64_t>(bits) & kDigitMask; };
  return {digit(a[0]), digit(a[0] >> 62 | a[1] << 2), digit(a[1] >> 60 | a[2] << 4), digit(a[2] >> 58 | a[3] << 6),
          digit(a[3] >> 56)};
}

// For a number in [0, 2^256), or else its low 256 bits.
U256 words_of(const Signed& a) {
  const auto bits = [&](std::size_t i) { return static_cast<Word>(a[i]); };
  return {bits(0) | bits(1) << 62, bits(1) >> 2 | bits(2) << 60, bits(2) >> 4 | bits(3) << 58,
          bits(3) >> 6 | bits(4) << 56};
}

[[gnu::always_inline]] inline __int128_t product(int64_t a, int64_t b) {
  asm("" : "+r"(a), "+r"(b));  // Where GCC knows a factor's sign, it spends three multiplications on this.
  return __int128_t{a} * b;
}

// The number of_a * a + of_b * b. The two magnitudes sum to at most 2^62, so no sum below reaches 2^126.
struct Row {
  Row operator-() const { return {-of_a, -of_b}; }

  int64_t of_a, of_b;
};

struct Matrix {
  Row a = {1, 0}, b = {0, 1};
};

template <std::size_t kLength = kDigits>
[[gnu::always_inline]] inline Signed combine(Row row, const Signed& a, const Signed& b) {
  Signed out = {};
  __int128_t sum = 0;
#pragma GCC unroll 5
  for (std::size_t i = 0; i < kLength; ++i, sum >>= kDigitBits) {
    sum += product(row.of_a, a[i]) + product(row.of_b, b[i]);
    out[i] = static_cast<int64_t>(sum) & (i + 1 < kLength ? kDigitMask : -1);
  }
  return out;
}

struct Prime {
  explicit Prime(const U256& prime) : digits(digits_of(prime)), negated_inverse(number::negated_inverse(prime[0])) {}

  Signed digits;
  Word negated_inverse;
};

// The combination over 2^62. Without a prime, that must be exact. With one, it first adds the multiple that makes it
// so, and a magnitude thus grows by at most half the prime.
template <std::size_t kLength = kDigits>
[[gnu::always_inline]] inline Signed combine_and_halve(Row row, const Signed& a, const Signed& b,
                                                       const Prime* prime = nullptr) {
  Signed out = {};
  __int128_t sum = 0;
  int64_t multiple = 0;
#pragma GCC unroll 5
  for (std::size_t i = 0; i < kLength; ++i, sum >>= kDigitBits) {
    sum += product(row.of_a, a[i]) + product(row.of_b, b[i]);
    if (prime && i == 0) multiple = static_cast<int64_t>(static_cast<Word>(sum) * prime->negated_inverse << 2) >> 2;
    if (prime) sum += product(multiple, prime->digits[i]);
    if (i > 0) out[i - 1] = static_cast<int64_t>(sum) & kDigitMask;
  }
  out[kLength - 1] = static_cast<int64_t>(sum);
  return out;
}

// The residue of sign * a, which is below 8 primes in magnitude.
U256 residue_of(int64_t sign, const Signed& a, const Prime& prime) {
  // The top digit tells the quotient to within 1, so this is between -1 and 2 primes, and the next is not negative.
  const Signed near = combine({sign, -(sign * a[4] >> 8)}, a, prime.digits);
  const Signed positive = combine({1, near[4] >> 63 & 1}, near, prime.digits);
  U256 residue = words_of(positive);
  number::reduce_once(residue, words_of(prime.digits), static_cast<Word>(positive[4] >> 8));
  return residue;
}

// Bernstein and Yang's steps ("Fast constant-time gcd computation and modular inversion", 2019). Throughout, a is odd,
// a * numerator = u * value and b * numerator = v * value.
class SafeGcd {
 public:
  SafeGcd(const U256& numerator, const U256& value, const Modulus& modulus)
      : prime_(modulus.modulus()), a_(prime_.digits), b_(digits_of(value)), v_(digits_of(numerator)) {}

  // Runs several side by side. 590 steps are enough for any 256-bit numbers, by the bound that libsecp256k1 proves.
  // This takes 600: ten rounds on whole numbers, each of three stretches on their lowest digits.
  template <class... Each>
  [[gnu::always_inline]] static void run(Each&... each) {
    for (int round = 0; round < 10; ++round) {
      (each.begin_round(), ...);
      for (int stretch = 0; stretch < 3; ++stretch) {
        (each.begin_stretch(), ...);
#pragma GCC unroll 4
        for (int step = 0; step < kSteps; ++step) (each.step(), ...);
        (each.end_stretch(), ...);
      }
      (each.end_round(), ...);
    }
  }

  // By now b is 0, and a is 1 or -1.
  U256 quotient() const { return residue_of(a_[4] >> 63 | 1, u_, prime_); }

 private:
  // In a stretch, one word holds a number's lowest 20 bits and its row of the matrix, as the signed sum
  // low + of_a * 2^20 + of_b * 2^42. The rows start at 2^20, so that they can be halved with b. A row's magnitudes sum
  // to at most 2^20, and the two rows are never parallel, so the sum of two such words cannot overflow.
  static constexpr int kSteps = 20, kPlaceOfA = 20, kPlaceOfB = 42;

  [[gnu::always_inline]] void begin_round() {
    low_a_ = static_cast<Word>(a_[0]);
    low_b_ = static_cast<Word>(b_[0]);
    matrix_ = {{4, 0}, {0, 4}};  // So that it ends over 2^62.
  }

  [[gnu::always_inline]] void begin_stretch() {
    const auto packed = [](Word low, int place) {
      return (static_cast<int64_t>(low << (64 - kSteps)) >> (64 - kSteps)) + (int64_t{1} << (place + kSteps));
    };
    packed_a_ = packed(low_a_, kPlaceOfA);
    packed_b_ = packed(low_b_, kPlaceOfB);
  }

  // An odd b has a added to it. But if zeta is negative too, a is subtracted instead, and b takes its place.
  [[gnu::always_inline]] void step() {
    const int64_t b = packed_b_, difference = b - packed_a_;
    int64_t next_b = b + packed_a_, swaps = b;  // In the end, its sign says so.
#ifdef __x86_64__                               // Masks would take half as long again.
    asm("shl $63, %[swaps]\n cmovz %[b], %[next_b]\n"
        "and %[zeta], %[swaps]\n cmovnz %[difference], %[next_b]\n cmovnz %[b], %[a]"
        : [swaps] "+&r"(swaps), [next_b] "+&r"(next_b), [a] "+&r"(packed_a_)
        : [b] "r"(b), [zeta] "r"(zeta_), [difference] "r"(difference)
        : "cc");
#else
    const auto take_if_negative = [](int64_t sign, int64_t& target, int64_t value) {
      target ^= (target ^ value) & static_cast<int64_t>(number::mask_of(static_cast<Word>(sign) >> 63));
    };
    swaps = b << 63 & zeta_;
    take_if_negative(~b << 63, next_b, b);
    take_if_negative(swaps, next_b, difference);
    take_if_negative(swaps, packed_a_, b);
#endif
    packed_b_ = next_b >> 1;
    zeta_ = (zeta_ ^ swaps >> 63) - 1;
  }

  [[gnu::always_inline]] void end_stretch() {
    const auto row_of = [](int64_t packed) {
      const auto above = [&](int place) { return (packed + (int64_t{1} << (place - 1))) >> place; };
      return Row{above(kPlaceOfA) - (above(kPlaceOfB) << (kPlaceOfB - kPlaceOfA)), above(kPlaceOfB)};
    };
    const auto low_of = [a = low_a_, b = low_b_](Row row) { return (row.of_a * a + row.of_b * b) >> kSteps; };
    const auto after = [m = matrix_](Row row) {
      return Row{row.of_a * m.a.of_a + row.of_b * m.b.of_a, row.of_a * m.a.of_b + row.of_b * m.b.of_b};
    };
    const Row a = row_of(packed_a_), b = row_of(packed_b_);
    low_a_ = low_of(a);
    low_b_ = low_of(b);
    matrix_ = {after(a), after(b)};
  }

  [[gnu::always_inline]] void end_round() {
    apply(matrix_, a_, b_);
    apply(matrix_, u_, v_, &prime_);
  }

  [[gnu::always_inline]] static void apply(const Matrix& m, Signed& a, Signed& b, const Prime* prime = nullptr) {
    b = combine_and_halve(m.b, std::exchange(a, combine_and_halve(m.a, a, b, prime)), b, prime);
  }

  const Prime prime_;
  Signed a_, b_, u_ = {}, v_;
  int64_t zeta_ = -1;  // -(delta + 1/2), where their delta starts at 1/2.
  Word low_a_ = 0, low_b_ = 0;
  Matrix matrix_;
  int64_t packed_a_ = 0, packed_b_ = 0;
};

// The ends of a number: its lowest digit, and its top bits at a place that it shares with another.
struct Ends {
  Word low;
  int64_t top;
};

// 62 halvings of the binary gcd, for an odd b. The top bits only guess which number is the larger, but a wrong guess
// merely leaves one negative. Each turn takes a whole run of zeros, with no branch that the processor cannot foresee.
[[gnu::always_inline]] inline Matrix take_binary_steps_var(Ends a, Ends b) {
  Matrix m;
  int left = kDigitBits;
  for (int zeros = std::countr_zero(a.low); zeros < left;) {
    left -= zeros;
    a = {(a.low >> zeros) - b.low, (a.top >> zeros) - b.top};
    m.b = {m.b.of_a << zeros, m.b.of_b << zeros};
    m.a = {m.a.of_a - m.b.of_a, m.a.of_b - m.b.of_b};
    zeros = std::countr_zero(a.low);

    // If a was the smaller, it takes b's place, and the difference is negated.
    const int64_t swaps = a.top >> 63;
    b = {b.low + (a.low & swaps), b.top + (a.top & swaps)};
    m.b = {m.b.of_a + (m.a.of_a & swaps), m.b.of_b + (m.a.of_b & swaps)};
    a = {(a.low ^ swaps) - swaps, a.top ^ swaps};
    m.a = {(m.a.of_a ^ swaps) - swaps, (m.a.of_b ^ swaps) - swaps};
  }
  m.b = {m.b.of_a << left, m.b.of_b << left};
  return m;
}

// Throughout, a * numerator = u * value and b * numerator = v * value. Neither a nor b is negative, the larger never
// grows, and b is odd. So when a is 0, b is 1.
struct BinaryGcd {
  // Random values take about 6 rounds. No worst case is proved, so it gives up after so many.
  static constexpr int kMostRounds = 12;

  // Works until a and b fit fewer digits, and then goes on with those.
  template <std::size_t kLength>
  [[gnu::always_inline]] bool run_var(const Prime& prime) {
    constexpr std::size_t kTop = kLength - 1;
    while ((kLength > 1 ? a[kTop] | b[kTop] : a[0]) != 0) {
      if (++rounds > kMostRounds) return false;
      const int shift = std::countl_zero(static_cast<Word>(a[kTop] | b[kTop])) - 2;
      const auto ends_of = [&](const Signed& each) {
        int64_t top = each[kTop] << shift;
        if constexpr (kLength > 1) top |= each[kTop - 1] >> (kDigitBits - shift);
        return Ends{static_cast<Word>(each[0]), top};
      };
      Matrix m = take_binary_steps_var(ends_of(a), ends_of(b));
      const Signed next_a = magnitude_var<kLength>(m.a);
      b = magnitude_var<kLength>(m.b);
      a = next_a;
      const Signed next_v = combine_and_halve(m.b, u, v, &prime);
      if (kLength > 1 || a[0] != 0) u = combine_and_halve(m.a, u, v, &prime);
      v = next_v;
    }
    if constexpr (kLength > 1) return run_var<kLength - 1>(prime);
    return true;
  }

  // Negates the row if that is what it takes.
  template <std::size_t kLength>
  [[gnu::always_inline]] Signed magnitude_var(Row& row) const {
    const Signed value = combine_and_halve<kLength>(row, a, b);
    if (value[kLength - 1] >= 0) [[likely]] {
      return value;
    }
    row = -row;
    return combine<kLength>({-1, 0}, value, value);
  }

  Signed a, b, u, v;
  int rounds = 0;
};

// Euclid's steps on the top 62 bits of two numbers, until the second is below `enough`. That is at least 2^32, so no
// entry of the matrix exceeds 2^30.
Matrix take_euclids_steps_var(Word a, Word b, Word enough) {
  Matrix m;
  while (b >= enough) {
    const auto quotient = static_cast<int64_t>(a / b);
    a = std::exchange(b, a % b);
    m = {m.b, {m.a.of_a - quotient * m.b.of_a, m.a.of_b - quotient * m.b.of_b}};
  }
  return m;
}

}  // namespace

U256 divide(const U256& numerator, const U256& value, const Modulus& modulus) {
  SafeGcd gcd(numerator, value, modulus);
  SafeGcd::run(gcd);
  return gcd.quotient();
}

void divide_both(Division& one, Division& other) {
  SafeGcd first(one.numerator, one.value, one.modulus), second(other.numerator, other.value, other.modulus);
  SafeGcd::run(first, second);
  one.value = first.quotient();
  other.value = second.quotient();
}

U256 divide_var(const U256& numerator, const U256& value, const Modulus& modulus) {
  const Prime prime(modulus.modulus());
  BinaryGcd gcd = {digits_of(value), prime.digits, digits_of(numerator), {}};
  return gcd.run_var<kDigits>(prime) ? residue_of(1, gcd.v, prime) : divide(numerator, value, modulus);
}

void divide_all_var(const U256& numerator, std::span<U256> values, const Modulus& modulus, U256* scratch) {
  divide_all(values, modulus, scratch, [&](const U256& product) { return divide_var(numerator, product, modulus); });
}

// Half of Euclid's algorithm on n and the scalar, in Lehmer's manner. Throughout, a = s * scalar and b = t * scalar
// modulo n. However wrong a quotient is, a t - b s stays n or -n, which is odd. So one of (b, t), (a, s) and their
// difference is odd in both places. Six rounds keep s and t below 2^186.
U256 short_denominator_var(const U256& scalar) {
  Signed a = digits_of(kN), b = digits_of(scalar), s = {}, t = {1};
  const auto length_of = [](const Signed& each) { return static_cast<int>(bit_length_var(words_of(each))); };
  for (int round = 0; round < 6 && length_of(b) > 128; ++round) {
    const int place = std::max(length_of(a), length_of(b)) - kDigitBits;
    const auto top_of = [digit = place / kDigitBits, shift = place % kDigitBits](const Signed& each) {
      return static_cast<Word>(each[digit + 1] << (kDigitBits - shift) | each[digit] >> shift);
    };
    Matrix m = take_euclids_steps_var(top_of(a), top_of(b), Word{1} << std::max(32, 128 - place));
    for (Row* row : {&m.a, &m.b}) {
      if (combine(*row, a, b)[4] < 0) *row = -*row;
    }
    b = combine(m.b, std::exchange(a, combine(m.a, a, b)), b);
    t = combine(m.b, std::exchange(s, combine(m.a, s, t)), t);
  }
  const Row odd = (b[0] & t[0] & 1) != 0 ? Row{0, 1} : (a[0] & s[0] & 1) != 0 ? Row{1, 0} : Row{1, -1};
  const Signed v = combine(odd, s, t);
  return words_of(v[4] < 0 ? combine(-odd, s, t) : v);
}

}  // namespace convoy::p256
