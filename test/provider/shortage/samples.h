// Keys and what the default provider makes with them, in a library context that the calls under test never use.
#pragma once

#include <array>

#include "core/base/owned.h"
#include "test/support/data.h"

namespace convoy::test {

// Where something comes in a pair, the first is valid and the second is not.
struct Samples {
  Samples();

  // Whether the ciphertext is the digest, under OAEP with SHA-256.
  bool is_encrypted_digest(const Data& ciphertext) const;

  // Whether it is one of the digest, under the EC key.
  bool is_ecdsa_signature(Bytes signature) const;

  Data message = Data(40, 'm');
  Data digest;  // The message's SHA-256.

  Owned<EVP_PKEY> ec_key;
  Data ec_point;
  std::array<Data, 2> ecdsa_signatures;

  Owned<EVP_PKEY> rsa_key;          // Of 1,024 bits.
  Owned<EVP_PKEY> sha384_only_key;  // The same numbers, as a restricted PSS key.
  Owned<EVP_PKEY> rapid_auth_key;
  std::array<Data, 2> pkcs1_signatures;
  std::array<Data, 2> pss_signatures;  // With no salt, and so the same each time.
  std::array<Data, 2> ciphertexts;

  // The message under ESTATE-TWEAES-128, with the digest's halves as the key and the nonce.
  Data sealed;
  std::array<Data, 2> tags;
};

// Made at the first use, which should come before a fork.
const Samples& samples();

// For a context that has been initialised.
bool use_pss(EVP_PKEY_CTX* context);
bool use_oaep(EVP_PKEY_CTX* context);

}  // namespace convoy::test
