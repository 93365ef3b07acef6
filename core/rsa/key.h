// An RSA key in the form that back ends compute with.
#pragma once

#include <openssl/types.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "core/base/bytes.h"
#include "core/engine/request_buffer.h"
#include "core/rsa/cpu/kept_constants.h"

namespace convoy::rsa {

// Keys, requests and results hold their numbers as devices read them: 32-bit limbs, least significant first.
using Limbs = std::span<const std::uint32_t>;
using MutableLimbs = std::span<std::uint32_t>;
using LimbVector = SecretVector<std::uint32_t>;

inline constexpr std::size_t kRsaMinBits = 768;
// Numbers are padded with zeros to the smallest of these sizes that holds them.
inline constexpr std::array<std::size_t, 6> kRsaClassBits = {1024, 2048, 3072, 4096, 6144, 8192};

// Borrowed. A public key has n and e alone.
struct RsaNumbers {
  const BIGNUM* n = nullptr;
  const BIGNUM* e = nullptr;
  const BIGNUM* p = nullptr;
  const BIGNUM* q = nullptr;
  const BIGNUM* dp = nullptr;
  const BIGNUM* dq = nullptr;
  const BIGNUM* qinv = nullptr;  // 1 / q mod p.
};

// Thread-safe. Making one costs a few divisions, so make it at the first offload. Timing shows how many bits each
// secret has, and whether they fit together.
class RsaKey final : public engine::Key {
 public:
  // The modulus, padded to a size class.
  struct Modulus {
    std::size_t class_bits;
    LimbVector n;
    LimbVector r_squared;  // 2^(2 * class_bits) mod n.
  };

  struct Secrets {
    Modulus modulus;                // In the class whose half holds either prime, which may exceed the key's.
    LimbVector p, q, dp, dq, qinv;  // Each is half as long as the class.
    LimbVector pinv;                // 1 / p mod q, as long as they are.
    LimbVector p_unit, q_unit;      // Below n. p_unit is 1 mod p and 0 mod q, and q_unit is the reverse.
  };

  // Reads n and e. Null unless n is odd and has 768 to 8,192 bits, and e has 1 to 64.
  static std::shared_ptr<const RsaKey> make_public(const RsaNumbers& numbers);

  // Also null unless e is odd and above 1, p and q have 256 to 4,096 bits, p * q = n, and dp, dq and qinv are present,
  // reduced and right. The key serves public operations too, which send none of its secrets to a device.
  static std::shared_ptr<const RsaKey> make_private(const RsaNumbers& numbers);

  std::size_t bits() const { return bits_; }
  std::size_t bytes() const { return (bits_ + 7) / 8; }
  std::uint64_t e() const { return e_; }
  const Modulus& modulus() const { return modulus_; }
  const Secrets* secrets() const { return secrets_ ? &*secrets_ : nullptr; }

  // Whether the key, and so not the device, is why a private operation on these operands failed its check. It is
  // blamed only on proof that p or q is composite. Costs up to six powers in plain words, and needs no library context.
  // Timing shows only which of them gave the proof.
  bool is_to_blame_var(Limbs input, Limbs blinding) const;

  // Whether it has ever been to blame. Testing the primes up front would cost every key many private operations.
  bool has_false_prime() const { return has_false_prime_.load(std::memory_order_relaxed); }

  const KeptConstants& kept_constants() const { return kept_constants_; }

 private:
  RsaKey(const RsaNumbers& numbers, std::optional<Secrets> secrets);

  std::size_t bits_;
  std::uint64_t e_;
  Modulus modulus_;
  std::optional<Secrets> secrets_;
  mutable std::atomic<bool> has_false_prime_{false};
  KeptConstants kept_constants_;
};

}  // namespace convoy::rsa
