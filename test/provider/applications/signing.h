// Signing and verifying as an application does, with any key in any library context.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "core/base/owned.h"
#include "test/support/data.h"

namespace convoy::test {

// A kind of key that Convoy offloads.
struct KeyKind {
  const char* name;
  const char* verification;  // The operations that count them.
  const char* signing;
};

inline constexpr KeyKind kKeyKinds[] = {{"EC", "ecdsa_verify", "ecdsa_sign"}, {"RSA", "rsa_public", "rsa_private"}};

inline std::ostream& operator<<(std::ostream& stream, const KeyKind& kind) { return stream << kind.name; }

// P-256, or RSA of 1,024 bits, which is quick to make and to emulate.
Owned<EVP_PKEY> generate_key(OSSL_LIB_CTX* library, const KeyKind& kind, const char* properties = nullptr);

// Writing a key, reading one, and both. A failure throws.
Data encoding_of(const EVP_PKEY* key, int selection, const char* format = "DER", const char* structure = nullptr);
Owned<EVP_PKEY> key_from(OSSL_LIB_CTX* library, Bytes encoding, const char* format = "DER");
Owned<EVP_PKEY> decoded_key(OSSL_LIB_CTX* library, const EVP_PKEY* key, int selection = EVP_PKEY_KEYPAIR);

// These work on one fixed message. A failure to sign throws.
Data sign_sample(OSSL_LIB_CTX* library, EVP_PKEY* key, const char* digest = "SHA256");
bool verifies_sample(OSSL_LIB_CTX* library, EVP_PKEY* key, Bytes signature, const char* digest = "SHA256");

// The two halves of `verifies_sample`. The first gives null if it fails.
Owned<EVP_MD_CTX> start_verifying(OSSL_LIB_CTX* library, EVP_PKEY* key, const char* digest = "SHA256");
bool accepts_sample(EVP_MD_CTX* context, Bytes signature);

// `key` is in `library`, and `original` is its key pair in the reference library. Each expects right answers from this
// run's route.
void expect_offloaded_verifying(OSSL_LIB_CTX* library, const KeyKind& kind, EVP_PKEY* key, EVP_PKEY* original);
void expect_offloaded_signing(OSSL_LIB_CTX* library, const KeyKind& kind, EVP_PKEY* key, EVP_PKEY* original);

}  // namespace convoy::test
