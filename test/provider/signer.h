// An EC key in both library contexts, and the default provider's signatures under it.
#pragma once

#include <gtest/gtest.h>

#include "test/support/data.h"
#include "test/support/libraries.h"

namespace convoy::test {

struct Signer {
  explicit Signer(const char* curve = "P-256")
      : reference(EVP_PKEY_Q_keygen(reference_library(), nullptr, "EC", curve)),
        ours(copy_key(convoy_library(), reference.get())) {}

  Data sign_digest(Bytes digest) const {
    const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(reference_library(), reference.get(), nullptr));
    Data signature(EVP_PKEY_get_size(reference.get()));
    std::size_t size = signature.size();
    EXPECT_EQ(EVP_PKEY_sign_init(context.get()), 1);
    EXPECT_EQ(EVP_PKEY_sign(context.get(), signature.data(), &size, digest.data(), digest.size()), 1);
    signature.resize(size);
    return signature;
  }

  Data sign_message(Bytes message, const char* digest_name = "SHA256") const {
    Data digest(EVP_MAX_MD_SIZE);
    std::size_t size = 0;
    EXPECT_EQ(
        EVP_Q_digest(reference_library(), digest_name, nullptr, message.data(), message.size(), digest.data(), &size),
        1);
    return sign_digest(Bytes(digest).first(size));
  }

  Owned<EVP_PKEY> reference;
  Owned<EVP_PKEY> ours;
};

inline int verify_digest(OSSL_LIB_CTX* library, EVP_PKEY* key, Bytes signature, Bytes digest) {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(library, key, nullptr));
  EXPECT_EQ(EVP_PKEY_verify_init(context.get()), 1);
  return EVP_PKEY_verify(context.get(), signature.data(), signature.size(), digest.data(), digest.size());
}

}  // namespace convoy::test
