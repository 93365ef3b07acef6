// What the lanes need of a key. It is worked out in constant time at the key's first use, and kept with the key.
#pragma once

#include <array>

#include "core/rsa/key.h"

namespace convoy::rsa {

// Views into the key, which last as long as it does. All but the first are in the lanes' short limbs.
struct ModulusConstants {
  Limbs value;               // In limbs of 32 bits.
  Limbs n, folder, inverse;  // See BasicModuli.
  Limbs r_squared;           // R^2 mod n.
};

struct PrimeConstants {
  ModulusConstants modulus;
  Limbs coefficient;  // 1 / the other prime, modulo this one.
  Limbs exponent;     // (d mod (prime - 1)) - 1, in limbs of 32 bits.
};

struct PrivateConstants {
  ModulusConstants modulus;  // In the class of the key's private operations.
  std::array<PrimeConstants, 2> primes;
};

ModulusConstants public_constants(const RsaKey& key);
PrivateConstants private_constants(const RsaKey& key);

}  // namespace convoy::rsa
