// Verification of one ECDSA signature over P-256.
#pragma once

#include <array>
#include <cstdint>

#include "core/engine/workload.h"

namespace convoy::p256 {

using P256Number = std::array<std::uint8_t, 32>;  // Big-endian.

// Each form has the value of its first byte in SEC 1's encoding of a point.
enum class P256KeyForm : std::uint32_t { kCompressedEven = 2, kCompressedOdd = 3, kUncompressed = 4 };

// Any numbers will do: the device checks the ranges of r and s, and that the key is a point on the curve.
struct P256Request {
  P256Number digest;  // A longer digest's first 32 bytes, or a shorter one with zeros before it.
  P256Number r;
  P256Number s;
  P256Number key_x;
  P256Number key_y;  // Ignored if the key is compressed.
  P256KeyForm key_form;
};

// A request whose key and signature are both invalid has an invalid key. No verdict is 0, so zeroed memory is none.
enum class P256Verdict : std::uint32_t { kValid = 1, kInvalidSignature = 2, kInvalidKey = 3 };

struct P256Result {
  P256Verdict verdict;
};

// Their items hold a P256Request and a P256Result, and no engine::Key. The first is for new keys, and the second for
// keys that have a table. That only says what a request is likely to cost: either answers any request.
const engine::Workload& p256_verify();
const engine::Workload& p256_verify_frequent();

// Allocates nothing, so the engine may ask under its lock.
bool is_p256(const engine::Workload& workload);

}  // namespace convoy::p256
