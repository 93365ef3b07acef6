// A public key (n, e, rbar, L), its stored form, and the hashes that it defines. See docs/rapid-auth.md.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/rapid_auth/modulus.h"
#include "core/rsa/workload.h"

namespace convoy::rapid_auth {

inline constexpr std::size_t kRandomSize = 32;  // Of rbar, and of a token's r.

// Immutable.
class PublicKey {
 public:
  // Both throw a Refusal that says what is wrong.
  PublicKey(Bytes n, Bytes rbar, std::size_t field_count);
  static PublicKey decode(Bytes encoded);

  std::vector<std::uint8_t> encode() const;

  const Modulus& modulus() const { return modulus_; }
  std::size_t size() const { return modulus_.size(); }
  std::size_t signature_size() const { return kRandomSize + size(); }
  std::size_t field_count() const { return field_count_; }
  Bytes n() const { return n_; }
  Bytes rbar() const { return rbar_; }

  const engine::Workload& workload(rsa::RsaKind kind) const { return *rsa::RsaWorkload::of(kind, *modulus_.key()); }

  // h(index, value) and g(r). `out` is size() bytes long.
  void hash_field(MutableBytes out, std::size_t index, Bytes value) const;
  void hash_token(MutableBytes out, Bytes r) const;

 private:
  std::vector<std::uint8_t> body() const;
  void hash(MutableBytes out, Bytes prefix, Bytes rest) const;

  std::vector<std::uint8_t> n_;
  std::vector<std::uint8_t> rbar_;
  std::size_t field_count_;
  Modulus modulus_;
  Owned<EVP_MD> shake_;
  std::array<std::uint8_t, 32> id_{};
};

}  // namespace convoy::rapid_auth
