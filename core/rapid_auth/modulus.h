// Arithmetic mod n for when neither vector code nor a device answers. Numbers are big-endian bytes, as long as n.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/base/bytes.h"
#include "core/base/owned.h"
#include "core/rsa/key.h"

namespace convoy::rapid_auth {

inline constexpr unsigned kExponent = 65537;

// Throws unless an OpenSSL call that can only fail for lack of resources has succeeded.
void require(bool has_succeeded);

// Thread-safe, and constant time except where a name says otherwise.
class Modulus {
 public:
  // n must be odd, not start with a zero byte, and have 256 to 1,024 bytes.
  explicit Modulus(Bytes n);

  std::size_t size() const { return key_->bytes(); }
  const std::shared_ptr<const rsa::RsaKey>& key() const { return key_; }

  // out = value mod n, for a value of any length.
  void reduce_var(MutableBytes out, Bytes value) const;

  // The factors are below n.
  void multiply(MutableBytes product, std::span<const Bytes> factors) const;

  // Whether the root is below n, and root^e is the factors' product.
  bool is_root(Bytes root, std::span<const Bytes> factors) const;

 private:
  Owned<BIGNUM> n_;
  std::shared_ptr<const rsa::RsaKey> key_;
};

}  // namespace convoy::rapid_auth
