// Turns the encodings that callers bring into a P-256 request, and a signature into the encodings that they take.
#pragma once

#include "core/base/bytes.h"
#include "core/base/number.h"
#include "core/p256/workload.h"

namespace convoy::p256 {

// n, the number of points on the curve.
inline constexpr number::Number<4> kP256Order = {0xF3B9CAC2FC632551, 0xBCE6FAADA7179E84, 0xFFFFFFFFFFFFFFFF,
                                                 0xFFFFFFFF00000000};

// Takes a digest of any length as ECDSA does: its leftmost 256 bits, as a number.
void read_digest(P256Number& number, Bytes digest);

// Takes a compressed or uncompressed point in SEC 1's encoding. Checks only its form and length.
bool read_public_key(P256Request& request, Bytes point);

// Takes r and then s, 32 bytes each.
bool read_raw_signature(P256Request& request, Bytes signature);

// Takes SEQUENCE { r INTEGER, s INTEGER } in strict DER, with nothing after it and both numbers in [0, 2^256).
// OpenSSL's own parser would allocate several times, and cost more than the rest of an offloaded call.
bool read_der_signature(P256Request& request, Bytes signature);

inline constexpr std::size_t kRawSignatureBytes = 64, kMostDerBytes = 72;

// Both return the size that they have written. The signature is public, so their time may depend on it.
std::size_t write_raw_signature(std::uint8_t* out, const P256Number& r, const P256Number& s);
std::size_t write_der_signature(std::uint8_t* out, const P256Number& r, const P256Number& s);

// Whether it is in [1, n). Its time does not depend on the number.
bool is_scalar(std::span<const std::uint8_t, 32> bytes);

// Whether r and s are both in [1, n). If not, the signature is invalid, and refusing it costs next to nothing.
bool is_signature_in_range(const P256Request& request);

}  // namespace convoy::p256
