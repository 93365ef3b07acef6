// The default provider's signatures under a bare private scalar.
#pragma once

#include <cstdint>
#include <span>

#include "core/base/owned.h"
#include "core/p256/sign/workload.h"

namespace convoy::p256 {

// For one thread. It throws if OpenSSL fails, as when it is short of memory or its generator is broken.
class DefaultSigner {
 public:
  // The key is big-endian, and in [1, n).
  explicit DefaultSigner(std::span<const std::uint8_t, 32> key);

  Signature sign(const P256Number& digest);

 private:
  Owned<EVP_PKEY_CTX> context_;
};

}  // namespace convoy::p256
