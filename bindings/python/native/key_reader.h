// Reads an RSA or a P-256 key from any of its forms. Each function throws std::invalid_argument with the cause.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "bindings/python/native/key.h"

namespace convoy::python {

enum class Algorithm { kP256, kRsa };

// From a key or a certificate as PEM, DER or DER in base64, or from a SEC 1 point. An empty password is none, and
// nothing prompts for one.
Key read_encoded_key(Algorithm wanted, Bytes data, Bytes password);

// The members that make a JWK's key (RFC 7518, section 6), by name.
using Jwk = std::map<std::string, std::string_view, std::less<>>;

Key read_jwk(Algorithm wanted, const Jwk& jwk);

}  // namespace convoy::python
