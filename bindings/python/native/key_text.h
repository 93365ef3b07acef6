// Reads base64 and PEM as they look after mail, environment variables and JSON have had them. OpenSSL's readers insist
// on line breaks, and leave copies of a private key in freed memory.
#pragma once

#include <optional>
#include <string_view>

#include "bindings/python/native/key.h"

namespace convoy::python {

// In either alphabet, padded or not. White space is skipped, even where a line break is spelt out as \n.
std::optional<SecretBytes> from_base64(std::string_view text);

struct PemBlock {
  SecretBytes der;
  std::string_view cipher;  // The value of DEK-Info, if the block is encrypted in the way of RFC 1421.
};

// The one key in the text, or else its first certificate. Nothing if the text is not PEM. Throws std::invalid_argument
// if it is PEM and has neither.
std::optional<PemBlock> find_pem_block(std::string_view text);

}  // namespace convoy::python
