// Montgomery multiplication on vector lanes, as the rest of RSA sees it. It is all that differs between instruction
// sets, and between a lone request and a batch.
#pragma once

#include <cstddef>

#include "core/rsa/cpu/layout.h"

namespace convoy::rsa {

// A secret exponent is read this many bits at a time. A wider window saves less than it costs to scan its table.
inline constexpr std::size_t kWindowBits = 5;
inline constexpr std::size_t kTableEntries = std::size_t{1} << kWindowBits;
inline constexpr std::size_t kLookupRows = kWindowBits + kTableEntries / 4;

// Every pointer in this file is to rows, and is aligned to them.

// An odd modulus n for each number.
struct Moduli {
  Layout layout;
  const Word* constants;
  Word* columns;  // Scratch space, which starts as zeros and is the multiplier's alone.
};

// Asks for an entry of a table for each number. All of a number's lanes have the same index.
struct Lookup {
  Word* out;
  const Word* table;
  const Word* indexes;
  Word* scratch;  // kLookupRows of them.
};

// No branch or address in these functions depends on a value, and an output may be an input.
//
// A usual reduction finds each limb of its quotient from the one before, and the processor's multipliers idle
// meanwhile. The vector multipliers fold instead: they multiply a low limb by a stored 1 / B^i mod n, and add that i
// columns higher, which needs no quotient. Only the last column is cancelled in the usual way.
struct Multiplier {
  Layout layout;
  std::size_t bits;     // The most that a modulus has. R is at least 2^8 times that.
  std::size_t folders;  // How many powers of 1 / B it needs.
  std::size_t excess;   // See `multiply`. It is at most 6.
  std::size_t constant_rows, column_rows, table_rows;

  // `given` has n, then each power of 1 / B from the first, at most n, and then a row with -1 / n mod B in each
  // number's first lane.
  void (*prepare)(const Layout& layout, Word* constants, const Word* given);

  // Gives some a * b / R mod n that is below a * b / R + excess * n, which must not reach R. So numbers below 16n have
  // a product below (excess + 1) * n, and nothing is ever subtracted between multiplications.
  void (*multiply)(const Moduli& moduli, Word* out, const Word* a, const Word* b);

  // Squares a value any number of times. Meanwhile it answers the lookup, if there is one, by reading the whole table.
  void (*square)(const Moduli& moduli, Word* value, std::size_t times, const Lookup* lookup);

  void (*store_entry)(const Layout& layout, Word* table, std::size_t entry, const Word* value);
};

// Each of these is for moduli of up to `bits`, a multiple of 512, and needs a processor with its instructions.
using MakeMultiplier = Multiplier(std::size_t bits, std::size_t numbers);

// For 1, 2 or 4 numbers. A number has at least 256 bits for each of its lanes.
MakeMultiplier avx2_multiplier;

// For 8 numbers, or for 1, 2 or 4 that have 128, 256, 384 or 512 bits for each of their lanes.
MakeMultiplier ifma_multiplier;

// For one number, on any processor.
Multiplier word_multiplier(std::size_t bits);

}  // namespace convoy::rsa
