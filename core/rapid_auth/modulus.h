// Arithmetic mod n on the CPU, by OpenSSL's BIGNUMs. Numbers come and go as big-endian bytes, as long as n.
#pragma once

#include <cstddef>

#include "core/base/bytes.h"
#include "core/base/owned.h"

namespace convoy::rapid_auth {

inline constexpr unsigned kExponent = 65537;

// Throws unless an OpenSSL call that can only fail for lack of resources has succeeded.
void require(bool has_succeeded);

Owned<BIGNUM> number_from(Bytes big_endian);
void write_number(MutableBytes out, const BIGNUM& number);

// Thread-safe.
class Modulus {
 public:
  // n must be odd, and not start with a zero byte.
  explicit Modulus(Bytes n);

  const BIGNUM& n() const { return *n_; }
  std::size_t size() const { return size_; }

  // The working memory of some calls, wiped when it is freed.
  class Workspace {
   public:
    explicit Workspace(const Modulus& modulus);

    // out = value mod n.
    void reduce(MutableBytes out, Bytes value);

    // value * R mod n, where R is Montgomery's radix.
    void scale(BIGNUM& value);

    // product = product * factor / R mod n. Both are below n.
    void multiply(BIGNUM& product, const BIGNUM& factor);

    // Whether root^e = power mod n.
    bool is_root(Bytes root, const BIGNUM& power);

   private:
    const Modulus& modulus_;
    Owned<BN_CTX> context_{BN_CTX_new()};
  };

 private:
  std::size_t size_;
  Owned<BIGNUM> n_;
  Owned<BN_MONT_CTX> montgomery_{BN_MONT_CTX_new()};
};

}  // namespace convoy::rapid_auth
