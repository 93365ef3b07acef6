// The making of one ECDSA signature over P-256. Its requests hold private keys, so they never leave the CPU.
#pragma once

#include <array>
#include <cstdint>

#include "core/p256/workload.h"

namespace convoy::p256 {

// All of it is hashed into the nonce. Any numbers will do, but a key outside [1, n) is declined.
struct SigningRequest {
  P256Number key;
  std::array<std::uint8_t, 32> entropy;  // Drawn from a private generator, within the call that signs.
  P256Number digest;                     // As read_digest gives it.
  std::uint64_t place;                   // Tells apart the requests of one call, which share their entropy.
};

// The result of a request. Both numbers are 0 if it is declined.
struct Signature {
  P256Number r;
  P256Number s;

  friend bool operator==(const Signature&, const Signature&) = default;
};

// Its items have no engine::Key.
const engine::Workload& p256_sign();

}  // namespace convoy::p256
