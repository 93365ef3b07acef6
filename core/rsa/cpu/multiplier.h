// The inner loops of RSA on vector lanes, as the rest of the code sees them. Four numbers lie side by side, each with a
// modulus of its own.
#pragma once

#include <cstddef>
#include <cstdint>

namespace convoy::rsa {

inline constexpr std::size_t kLanes = 4;

// A limb is short enough for a lane to add up 64 products of limbs before it must carry.
inline constexpr int kLimbBits = 29;
inline constexpr std::uint64_t kLimbMask = (std::uint64_t{1} << kLimbBits) - 1;

// This many limbs of one factor stay in registers while the other goes by. Every length is a multiple of it.
inline constexpr std::size_t kBlockLimbs = 6;

// The length for moduli of up to `bits` bits, a multiple of 512. R is 2^(kLimbBits * length).
constexpr std::size_t length_for(std::size_t bits) { return bits / 512 * 18; }

// R is at least this many bits longer than a modulus, so no result needs a final subtraction.
inline constexpr std::size_t kSpareBits = 10;
static_assert(kLimbBits * length_for(512) == 512 + kSpareBits && length_for(512) % kBlockLimbs == 0);

// The same limb of each lane's number. A number is an array of rows, least significant first.
struct alignas(32) Row {
  std::uint64_t lanes[kLanes];
};

// An odd modulus n for each lane. B is 2^(kLimbBits * kBlockLimbs).
template <class Stored>
struct BasicModuli {
  std::size_t length;
  const Stored* n;
  const Stored* folder;   // 1 / B mod n, and at most n.
  const Stored* inverse;  // -1 / n mod B, in kBlockLimbs limbs.
  Stored* columns;        // Scratch space of twice the length, which is all zeros between calls.
};
using Moduli = BasicModuli<Row>;

// All of these run in constant time, and their output may be an input. Each of the first three gives some T / R mod n,
// with every limb below 2^kLimbBits, and a value below T / R + 2n. So numbers below 3n have a product below 3n.
struct Multiplier {
  void (*multiply)(const Moduli& moduli, Row* out, const Row* a, const Row* b);
  void (*square)(const Moduli& moduli, Row* out, const Row* a);
  // `wide` is twice the length.
  void (*reduce)(const Moduli& moduli, Row* out, const Row* wide);

  // Gives each lane the entry that its index names, by reading all of them. An entry is length / 2 rows, with an even
  // limb in the low half of each lane and the next limb in the high half.
  void (*look_up)(std::size_t length, Row* out, const Row* table, std::size_t entries, const Row& indexes);
};
static_assert(3 * 3 <= std::size_t{1} << kSpareBits, "3n * 3n / R must not exceed n");

// Null if the processor lacks AVX2.
const Multiplier* avx2_multiplier();

}  // namespace convoy::rsa
