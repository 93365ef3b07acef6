// A key that has been read and checked. It never changes, so any number of threads may use it.
#pragma once

#include "core/base/bytes.h"
#include "core/base/owned.h"

namespace convoy::python {

using SecretBytes = SecretVector<std::uint8_t>;

// Freeing it wipes its private half.
struct Key {
  int bits = 0;
  bool is_private = false;
  Owned<EVP_PKEY> rsa;  // Null for P-256, which has the next two instead.
  SecretBytes point;    // Uncompressed.
  SecretBytes scalar;   // 32 bytes, big-endian. Empty for a public key.
};

}  // namespace convoy::python
