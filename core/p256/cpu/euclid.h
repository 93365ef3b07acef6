// What Euclid's algorithm and its relatives give: modular division, and short fractions.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "core/p256/cpu/numbers.h"

namespace convoy::p256 {

// numerator / value modulo a prime above 2^255, in constant time. Both are below it. A value of 0 gives 0.
U256 divide(const U256& numerator, const U256& value, const Modulus& modulus);

struct Division {
  U256 numerator;
  U256 value;  // Becomes the quotient.
  const Modulus& modulus;
};

// Each step of a division waits for the one before, so two take little longer than one.
void divide_both(Division& one, Division& other);

// As `divide`, for a value that is not 0, in under half the time. That time depends on the value, so it must be public.
U256 divide_var(const U256& numerator, const U256& value, const Modulus& modulus);

// Montgomery's trick. Replaces each of one or more values by numerator / value, where `divide(product)` gives
// numerator / product. It is called once, before any value has changed. `scratch` is as long as `values`.
//
// The factors of 2^-256 that the products gather on the way up cancel on the way down.
template <class Divide>
void divide_all(std::span<U256> values, const Modulus& modulus, U256* scratch, const Divide& divide) {
  const auto multiply = [&](const U256& a, const U256& b) __attribute__((noinline)) { return modulus.multiply(a, b); };
  scratch[0] = values[0];
  for (std::size_t i = 1; i < values.size(); ++i) scratch[i] = multiply(scratch[i - 1], values[i]);
  U256 quotient = divide(scratch[values.size() - 1]);
  for (std::size_t i = values.size() - 1; i > 0; --i) {
    const U256 value = std::exchange(values[i], multiply(quotient, scratch[i - 1]));
    quotient = multiply(quotient, value);
  }
  values[0] = quotient;
}

// The same with `divide_var`.
void divide_all_var(const U256& numerator, std::span<U256> values, const Modulus& modulus, U256* scratch);

// An odd v below n, for a scalar below n. Almost always v has about 128 bits, and so has whichever of v * scalar and
// -v * scalar is odd modulo n. Only speed depends on that.
U256 short_denominator_var(const U256& scalar);

}  // namespace convoy::p256
