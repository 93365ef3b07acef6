// Arithmetic and powers modulo an odd number in each lane, with the scratch space that they need.
#pragma once

#include <array>
#include <cstddef>

#include "core/base/number.h"
#include "core/rsa/cpu/constants.h"
#include "core/rsa/cpu/multiplier.h"

namespace convoy::rsa {

template <class T>
using PerLane = std::array<T, kLanes>;

// A number in each lane, below three times that lane's modulus. It lies on the heap, and is wiped when it is freed.
using Residues = SecretVector<Row>;

// Constant time, except where said. The Montgomery form of x is x * R, and an output may be an input.
class Ring {
 public:
  // For moduli of up to this many bits.
  Ring(const Multiplier& multiplier, std::size_t bits);
  Ring(const Ring&) = delete;

  Residues make_residues() const { return Residues(moduli_.length); }

  // Every lane needs a modulus, whose key must outlive the ring.
  void set_modulus(std::size_t lane, const ModulusConstants& constants);

  // out = a * b / R.
  void multiply(Residues& out, const Residues& a, const Residues& b) {
    multiplier_.multiply(moduli_, out.data(), a.data(), b.data());
  }
  void times_r(Residues& out, const Residues& a) { multiply(out, a, r_squared_); }
  void over_r(Residues& out, const Residues& a) { multiply(out, a, one_); }

  // out = value / R, for little-endian values of up to twice the ring's bits. It keeps the bound of Residues if the
  // value is below R times the modulus, and `times_r` restores that bound otherwise.
  void reduce(Residues& out, const PerLane<Bytes>& values);

  // Writes a lane's least residue, padded with zeros.
  void read(number::MutableWords out, const Residues& value, std::size_t lane);

  // These two take and give Montgomery forms. The first one's timing shows its exponents, and its `out` is not `base`.
  void raise_to_public(Residues& out, const Residues& base, const PerLane<number::Word>& exponents);
  void raise_to_secret(Residues& value, const PerLane<Limbs>& exponents);

 private:
  void square(Residues& out, const Residues& a) { multiplier_.square(moduli_, out.data(), a.data()); }
  const Residues& base_or_one(const Residues& base, const PerLane<number::Word>& exponents, number::Word bit);
  void tabulate_powers(const Residues& base);

  const Multiplier& multiplier_;
  const std::size_t bits_;
  PerLane<Limbs> values_;  // Of the moduli.
  SecretVector<Row> storage_;
  const Moduli moduli_;
  Residues r_squared_, one_, factor_;
  SecretVector<Row> wide_, table_;  // Empty until they are needed.
  SecretVector<number::Word> words_;
};

}  // namespace convoy::rsa
