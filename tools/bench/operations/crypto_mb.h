// Intel's crypto_mb with nothing around it: no queue, no validation of keys, no blinding and no check.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "core/p256/sign/workload.h"
#include "core/p256/workload.h"
#include "core/rsa/samples.h"
#include "core/rsa/workload.h"

namespace convoy::tools::bench::crypto_mb {

// Without this, nothing below is defined.
inline constexpr bool kIsBuilt = CONVOY_HAS_CRYPTO_MB;
inline constexpr std::size_t kLanes = 8;
inline constexpr std::size_t kMostRsaBits = 4096;

template <class T>
using Lanes = std::array<T*, kLanes>;

bool runs_here();

// Whether all are valid.
bool verify(const Lanes<const p256::P256Request>& requests);

// Draws the nonces from OpenSSL's private generator, and returns whether it could sign all.
bool sign(const p256::P256Number& key, const Lanes<const p256::P256Number>& digests,
          std::array<p256::Signature, kLanes>& signatures);

// Raises big-endian numbers of the key's size, and returns whether it could. For one thread.
using RsaPower = std::function<bool(const Lanes<const std::uint8_t>& in, const Lanes<std::uint8_t>& out)>;
RsaPower rsa_power(const rsa::RsaSampleKey& key, rsa::RsaKind kind);

}  // namespace convoy::tools::bench::crypto_mb
