// RSA's private operation on the lanes, blinded and checked. Each prime takes a lane.
#pragma once

#include <optional>
#include <span>

#include "core/engine/request_buffer.h"
#include "core/rsa/cpu/public_operation.h"

namespace convoy::rsa {

// Other code that takes the long powers, which are nearly all of the work. It need not be trusted to be right.
class Exponentiator {
 public:
  struct Power {
    number::MutableWords value;  // Below the prime, and twice its length. Replaced by any residue of its power.
    Limbs exponent;
    Limbs prime;
  };

  // Takes up to 2 * kLanes, of one length.
  virtual void raise(std::span<const Power> powers) = 0;

 protected:
  ~Exponentiator() = default;
};

// For keys of one size class, which must outlive it. Timing shows their public exponents, and nothing else.
class PrivateOperation {
 public:
  static constexpr std::size_t kSideBySide = kLanes / 2;

  PrivateOperation(const Multiplier& multiplier, std::size_t class_bits);

  // Answers 1 to kLanes requests. Returns a bit for each whose result failed its check, and leaves its item untouched.
  number::Word run(std::span<const engine::Item> items, Exponentiator* exponentiator = nullptr);

 private:
  // Two requests, as their residues modulo each of their primes.
  struct Pair {
    Pair(const Multiplier& multiplier, std::size_t prime_bits);

    Ring ring;
    Residues value, unblinder, factor;
    PerLane<PrimeConstants> primes;
  };

  static void blind(Pair& pair, std::span<const engine::Item> items);
  void raise_with(Exponentiator& exponentiator, std::size_t requests);
  static void unblind(Pair& pair);
  void combine(std::size_t request, Limbs n);
  number::Word check_and_release(std::span<const engine::Item> items);

  number::MutableWords wide_number(std::size_t index) {
    return std::span(wide_numbers_).subspan(index * words_, words_);
  }

  const Multiplier& multiplier_;
  const std::size_t words_;                                      // Of the modulus.
  std::array<std::optional<Pair>, kLanes / kSideBySide> pairs_;  // Made as they are needed.
  PublicOperation check_;
  SecretVector<number::Word> wide_numbers_;  // 2 * kLanes numbers as long as the modulus.
};

}  // namespace convoy::rsa
