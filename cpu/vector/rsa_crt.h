// The host's share of a private RSA operation, whose exponentiations the lanes do. Modulo each prime, with r random,
// (x * r^e)^(d - 1) * x * r^(e - 1) = x^d. Timing depends on the primes' lengths alone.
#pragma once

#include <cstddef>

#include "cpu/vector/lanes.h"
#include "cpu/vector/number.h"
#include "workloads/rsa/key.h"

namespace convoy::vector {

// One prime of a key whose modulus is 2 * kWords long. R is 2^(64 * kWords).
template <std::size_t kWords>
class CrtPrime {
 public:
  static constexpr std::size_t kLaneWords = (kWords + kLaneWordStep - 1) / kLaneWordStep * kLaneWordStep;

  // A request's state modulo this prime.
  struct Half {
    Number<kLaneWords> value;  // What the lanes raise next.
    Number<kWords> r;
    Number<kWords> unblinder;  // x * r^(e - 1) * R.
  };

  CrtPrime(const workloads::RsaKey::Modulus& n, workloads::Limbs prime, workloads::Limbs exponent)
      : field_(resized<kWords>(prime)),
        lane_modulus_(widened(resized<kLaneWords>(prime))),
        exponent_(resized<kLaneWords>(exponent)) {
    exponent_[0] ^= 1;  // It is odd.
    const Number<kWords> r_cubed = field_.reduce(resized<2 * kWords>(n.r_squared));
    r_squared_ = field_.reduce(resized<2 * kWords>(r_cubed));
    r_fourth_ = field_.multiply(r_cubed, r_squared_);
  }

  // The three steps, in order. Each of the first two gives the lanes a power to take before the next.
  // `random` and `x` are below n.
  Power start(Half& half, const Number<2 * kWords>& random, const Word* e_less_one) const {
    half.r = field_.reduce(random);
    half.value = resized<kLaneWords>(half.r);
    return {half.value.data(), e_less_one, lane_modulus_.data()};
  }
  Power blind(Half& half, const Number<2 * kWords>& x) const {
    half.unblinder = field_.multiply(narrowed(half.value), field_.multiply(field_.reduce(x), r_fourth_));
    half.value = resized<kLaneWords>(field_.multiply(half.r, half.unblinder));
    return {half.value.data(), exponent_.data(), lane_modulus_.data()};
  }
  Number<kWords> unblind(const Half& half) const { return field_.multiply(narrowed(half.value), half.unblinder); }

  const Montgomery<kWords>& field() const { return field_; }
  Number<kWords> times_r(const Number<kWords>& value) const { return field_.multiply(value, r_squared_); }

 private:
  // The same residue, at the prime's length.
  Number<kWords> narrowed(const Number<kLaneWords>& value) const {
    if constexpr (kLaneWords == kWords) {
      return value;
    } else {
      return times_r(field_.reduce(resized<2 * kWords>(value)));
    }
  }

  Montgomery<kWords> field_;
  Number<kLaneWords> lane_modulus_;
  Number<kLaneWords> exponent_;  // d - 1.
  Number<kWords> r_squared_, r_fourth_;
};

// Making one takes five multiplications, so none is kept from batch to batch, and none can outlive its key.
template <std::size_t kWords>
class CrtKey {
 public:
  explicit CrtKey(const workloads::RsaKey::Secrets& key)
      : primes{{{key.modulus, key.p, key.dp}, {key.modulus, key.q, key.dq}}},
        q_inverse_(primes[0].times_r(resized<kWords>(key.qinv))) {}

  // The number below n with these residues, by Garner's formula.
  Number<2 * kWords> combine(const Number<kWords>& mod_p, const Number<kWords>& mod_q) const {
    const Montgomery<kWords>& p = primes[0].field();
    const auto multiple = difference(p.multiply(mod_p, q_inverse_), p.multiply(mod_q, q_inverse_), p.modulus());
    Number<2 * kWords> combined = product(multiple, primes[1].field().modulus());
    add(combined, resized<2 * kWords>(mod_q));
    return combined;
  }

  const std::array<CrtPrime<kWords>, 2> primes;

 private:
  Number<kWords> q_inverse_;  // R / q mod p.
};

}  // namespace convoy::vector
