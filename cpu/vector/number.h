// Numbers of 64-bit words, least significant first, for the work around the lanes. Timing depends on lengths alone.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>

namespace convoy::vector {

using Word = unsigned long long;  // The type that crypto_mb takes.

template <std::size_t kWords>
using Number = std::array<Word, kWords>;

// The same little-endian number at another length, which must hold it.
template <std::size_t kWords, class Digits>
Number<kWords> resized(const Digits& digits) {
  Number<kWords> number{};
  std::memcpy(number.data(), digits.data(), std::min(sizeof number, std::span(digits).size_bytes()));
  return number;
}

// Turns a number into its big-endian bytes, or back.
inline void reverse_bytes(Word* out, const Word* in, std::size_t words) {
  for (std::size_t i = 0; i < words; ++i) out[i] = __builtin_bswap64(in[words - 1 - i]);
}

// One column of a long multiplication, with the carries of those before it. It is in assembly because compilers make a
// branch, or several instructions, of each carry.
class Column {
 public:
  void add_product(Word a, Word b) {
    asm("mulq %[b]; addq %%rax, %[low]; adcq %%rdx, %[middle]; adcq $0, %[high]"
        : [low] "+r"(low_), [middle] "+r"(middle_), [high] "+r"(high_), "+a"(a)
        : [b] "rm"(b)
        : "rdx", "cc");
  }
  void add(Word a) {
    asm("addq %[a], %[low]; adcq $0, %[middle]; adcq $0, %[high]"
        : [low] "+r"(low_), [middle] "+r"(middle_), [high] "+r"(high_)
        : [a] "rm"(a)
        : "cc");
  }
  Word low() const { return low_; }

  // Returns the column's word, and moves on to the next.
  Word finish() {
    const Word word = low_;
    low_ = middle_;
    middle_ = high_;
    high_ = 0;
    return word;
  }

 private:
  Word low_ = 0, middle_ = 0, high_ = 0;
};

// a += b & mask, and returns the carry.
template <std::size_t kWords>
Word add(Number<kWords>& a, const Number<kWords>& b, Word mask = ~Word{0}) {
  asm("" : "+r"(mask));  // Or the compiler may turn the mask into a branch.
  Column column;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kWords; ++i) {
    column.add(a[i]);
    column.add(b[i] & mask);
    a[i] = column.finish();
  }
  return column.low();
}

// a -= b, and returns the borrow.
template <std::size_t kWords>
Word subtract(Number<kWords>& a, const Number<kWords>& b) {
  Column column;
  column.add(1);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kWords; ++i) {
    column.add(a[i]);
    column.add(~b[i]);
    a[i] = column.finish();
  }
  return column.low() ^ 1;
}

// a - b mod the modulus, for a and b below it.
template <std::size_t kWords>
Number<kWords> difference(Number<kWords> a, const Number<kWords>& b, const Number<kWords>& modulus) {
  add(a, modulus, 0 - subtract(a, b));
  return a;
}

// Takes the modulus from a value, whose top bit is `carry`, unless the value is the smaller.
template <std::size_t kWords>
void reduce_once(Number<kWords>& value, const Number<kWords>& modulus, Word carry = 0) {
  add(value, modulus, 0 - (subtract(value, modulus) & ~carry));
}

template <std::size_t kWords>
Number<2 * kWords> product(const Number<kWords>& a, const Number<kWords>& b) {
  Number<2 * kWords> out;
  Column column;
  for (std::size_t k = 0; k < 2 * kWords; ++k) {
    const std::size_t end = std::min(k + 1, kWords);
#pragma GCC unroll 4
    for (std::size_t i = k + 1 - end; i < end; ++i) column.add_product(a[i], b[k - i]);
    out[k] = column.finish();
  }
  return out;
}

// Arithmetic modulo an odd number, with R = 2^(64 * kWords).
template <std::size_t kWords>
class Montgomery {
 public:
  explicit Montgomery(const Number<kWords>& modulus) : modulus_(modulus), factor_(0 - modulus[0]) {
    // An odd number is its own inverse modulo 8, and each of Newton's steps doubles the bits that are right.
    for (int step = 0; step < 5; ++step) factor_ *= 2 + modulus[0] * factor_;
  }

  const Number<kWords>& modulus() const { return modulus_; }

  // value / R. It is below the modulus if the value is below R times that.
  Number<kWords> reduce(const Number<2 * kWords>& value) const {
    Number<kWords> quotient, out;
    Column column;
    for (std::size_t k = 0; k < 2 * kWords; ++k) {
      column.add(value[k]);
      const std::size_t end = std::min(k, kWords);
#pragma GCC unroll 4
      for (std::size_t i = k < kWords ? 0 : k + 1 - kWords; i < end; ++i) {
        column.add_product(quotient[i], modulus_[k - i]);
      }
      if (k < kWords) {
        quotient[k] = column.low() * factor_;
        column.add_product(quotient[k], modulus_[0]);
        column.finish();
      } else {
        out[k - kWords] = column.finish();
      }
    }
    reduce_once(out, modulus_, column.low());
    return out;
  }

  // a * b / R, below the modulus if either factor is.
  Number<kWords> multiply(const Number<kWords>& a, const Number<kWords>& b) const { return reduce(product(a, b)); }

 private:
  Number<kWords> modulus_;
  Word factor_;  // -1 / modulus mod 2^64.
};

}  // namespace convoy::vector
