// RSA keys that come from a formula, for known answers and tests. They are no secret. None of this needs a library
// context, and all of it throws if BIGNUM fails.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/owned.h"
#include "core/rsa/key.h"

namespace convoy::rsa {

// An odd number of exactly this many bits, with the top two set and the rest scrambled, plus the offset.
Owned<BIGNUM> rsa_sample_number(std::size_t bits, std::uint32_t seed, std::uint32_t offset = 0);

// The even offset that makes that number a prime p, with p - 1 coprime to 2^32 - 1 and so to the usual exponents.
// Stored for seeds 0 and 1 at half of each class's size, and 0 for all others.
std::uint32_t rsa_sample_prime_offset(std::size_t bits, std::uint32_t seed);

struct RsaSampleKey {
  // e must be coprime to p - 1 and q - 1.
  RsaSampleKey(Owned<BIGNUM> first_prime, Owned<BIGNUM> second_prime, std::uint64_t exponent);

  RsaNumbers numbers() const { return {n.get(), e.get(), p.get(), q.get(), dp.get(), dq.get(), qinv.get()}; }

  Owned<BIGNUM> n, e, d, p, q, dp, dq, qinv;
};

}  // namespace convoy::rsa
