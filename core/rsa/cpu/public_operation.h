// Raises numbers to their keys' public exponents, one in each lane.
#pragma once

#include <span>

#include "core/engine/request_buffer.h"
#include "core/rsa/cpu/ring.h"

namespace convoy::rsa {

// For keys of one size class, which must outlive it. Timing shows the exponents, and nothing of the numbers.
class PublicOperation {
 public:
  PublicOperation(const Multiplier& multiplier, std::size_t class_bits);

  // Answers 1 to kLanes requests.
  void run(std::span<const engine::Item> items);

  // The same in steps: set every lane to a little-endian number, raise them, and read any. What `power` returns lasts
  // until its next call.
  void set(std::size_t lane, const ModulusConstants& modulus, number::Word e, Bytes value);
  void raise();
  number::Words power(std::size_t lane);

 private:
  Ring ring_;
  PerLane<number::Word> e_less_one_{};
  Residues values_, bases_, powers_;
  SecretVector<number::Word> words_;
};

}  // namespace convoy::rsa
