// What Euclid's algorithm and its relatives give: modular division, and short fractions.
#pragma once

#include <span>

#include "core/p256/cpu/numbers.h"

namespace convoy::p256 {

// numerator / value modulo a prime above 2^255, in constant time. Both are below it. A value of 0 gives 0.
U256 divide(const U256& numerator, const U256& value, const Modulus& modulus);

// The same for a value that is not 0, in under half the time. That time depends on the value, so it must be public.
U256 divide_var(const U256& numerator, const U256& value, const Modulus& modulus);

// Replaces each of one or more such values by numerator / value, for the price of one division. `scratch` is
// as long as `values`.
void divide_all_var(const U256& numerator, std::span<U256> values, const Modulus& modulus, U256* scratch);

// An odd v below n, for a scalar below n. Almost always v has about 128 bits, and so has whichever of v * scalar and
// -v * scalar is odd modulo n. Only speed depends on that.
U256 short_denominator_var(const U256& scalar);

}  // namespace convoy::p256
