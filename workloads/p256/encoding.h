// Turns the encodings that callers bring into a P-256 request.
#pragma once

#include "base/bytes.h"
#include "workloads/p256/workload.h"

namespace convoy::workloads {

// Takes a digest of any length as ECDSA does: its leftmost 256 bits, as a number.
void read_digest(P256Request& request, Bytes digest);

// Takes a compressed or uncompressed point in SEC 1's encoding. Checks only its form and length.
bool read_public_key(P256Request& request, Bytes point);

// Takes r and then s, 32 bytes each.
bool read_raw_signature(P256Request& request, Bytes signature);

// Takes SEQUENCE { r INTEGER, s INTEGER } in strict DER, with nothing after it and both numbers in [0, 2^256).
// OpenSSL's own parser would allocate several times, and cost more than the rest of an offloaded call.
bool read_der_signature(P256Request& request, Bytes signature);

}  // namespace convoy::workloads
