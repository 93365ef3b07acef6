// RSA's operations, each written once over any multiplier. They take any number of requests of one kind, under any keys
// of the multiplier's size, as many at a time as it has room for. Timing shows the public exponents, the counts of
// factors, and which requests share a key.
#pragma once

#include <span>

#include "core/engine/request_buffer.h"
#include "core/rsa/cpu/multiplier.h"

namespace convoy::rsa {

using Operation = void(const Multiplier& multiplier, std::span<engine::Item> items);

// For RsaKind's kPublic, kProduct and kProductCheck.
Operation raise_to_e, multiply_factors, check_products;

// For kPrivate, over a multiplier of half the size, in which a request takes a number for each prime. It is blinded,
// but its results are not yet checked.
Operation take_roots;

}  // namespace convoy::rsa
