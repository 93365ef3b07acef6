// Calls whose answers are known. Each has valid input and, where there is such a thing, invalid input too.
#pragma once

#include <cstddef>

#include "test/provider/shortage/sweep.h"

namespace convoy::test {

// Of the C API, on arrays of `count` items. Those with odd numbers are invalid.
Call p256_verify(std::size_t count);
Call p256_verify_under_bad_key(std::size_t count);
Call p256_sign(std::size_t count);
Call rsa_sign(std::size_t count);
Call rsa_verify(std::size_t count);
Call rsa_verify_pkcs1(std::size_t count);
Call rsa_verify_under_restricted_key(std::size_t count);
Call rsa_encrypt(std::size_t count);
Call rsa_decrypt(std::size_t count);
Call estate_seal(std::size_t count);
Call estate_open(std::size_t count);
Call ra_new_signer(std::size_t count);  // With so many tokens.
Call ra_sign(std::size_t count);
Call ra_verify(std::size_t count);
Call ra_import_and_export(std::size_t count);
Call read_counters(std::size_t count);

// Through the provider, from `count` ASYNC jobs, or from the calling thread if that is 1.
Call evp_ecdsa_verify(std::size_t count);
Call evp_ecdsa_verify_under_changed_key(std::size_t count);
Call evp_ecdsa_digest_verify(std::size_t count);
Call evp_ecdsa_sign(std::size_t count);
Call evp_rsa_sign(std::size_t count);
Call evp_rsa_verify(std::size_t count);
Call evp_rsa_encrypt(std::size_t count);
Call evp_rsa_decrypt(std::size_t count);
Call evp_estate(std::size_t count);

}  // namespace convoy::test
