// The key in a request: checking it, and telling whether it is a known point.
#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "core/p256/cpu/curve.h"
#include "core/p256/known_requests.h"

namespace convoy::p256 {

using Requests = std::span<const P256Request* const>;

inline constexpr PublicKey kGenerator = {kP256GeneratorRequest.key_x, kP256GeneratorRequest.key_y};

inline bool has_odd_y(const PublicKey& key) { return (key.y.back() & 1) != 0; }

inline bool has_odd_y(const P256Request& request) {
  return request.key_form == P256KeyForm::kUncompressed ? (request.key_y.back() & 1) != 0
                                                        : request.key_form == P256KeyForm::kCompressedOdd;
}

// Whether the request's key is this point, in either form. If so, it needs no other check.
inline bool has_key(const P256Request& request, const PublicKey& key) {
  if (std::memcmp(&request.key_x, &key.x, sizeof key.x) != 0) return false;
  if (request.key_form == P256KeyForm::kUncompressed) return std::memcmp(&request.key_y, &key.y, sizeof key.y) == 0;
  return request.key_form == (has_odd_y(key) ? P256KeyForm::kCompressedOdd : P256KeyForm::kCompressedEven);
}

// x^3 - 3x + b, for an x below p.
U256 y_squared_at(const U256& x);

// Each request's point, or nothing if its key is not one on the curve.
std::vector<std::optional<PublicKey>> decode_keys(const Curve& curve, Requests requests);

}  // namespace convoy::p256
