// A hash function as RSA's paddings use it.
#pragma once

#include <openssl/evp.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>

#include "core/base/bytes.h"

namespace convoy::rsa {

// Thread-safe. A function that returns false has left OpenSSL's error on the queue.
class Hash {
 public:
  using Digest = std::array<std::uint8_t, EVP_MAX_MD_SIZE>;

  // Nothing, and no error, unless there is such a function and its output has a fixed length.
  static std::optional<Hash> fetch(OSSL_LIB_CTX* library, const char* name, const char* properties);

  std::size_t size() const { return size_; }
  int nid() const { return EVP_MD_get_type(function_.get()); }

  // Writes size() bytes.
  bool digest(std::uint8_t* out, std::initializer_list<Bytes> parts) const;

  // XORs MGF1(seed) into the target (RFC 8017, B.2.1). They must not overlap.
  bool mask(MutableBytes target, Bytes seed) const;

 private:
  explicit Hash(EVP_MD* owned) : function_(owned, EVP_MD_free), size_(EVP_MD_get_size(owned)) {}

  bool digest_in(EVP_MD_CTX* context, std::uint8_t* out, std::initializer_list<Bytes> parts) const;

  std::shared_ptr<EVP_MD> function_;
  std::size_t size_;
};

// For checking a padding, where a hash that failed must not read as a verdict.
inline void require_hashed(bool succeeded) {
  if (!succeeded) throw std::runtime_error("a hash function failed");
}

}  // namespace convoy::rsa
