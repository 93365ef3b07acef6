// RSA's arithmetic as workloads: one for each kind of request and size class. Padding is the caller's business.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/base/bytes.h"
#include "core/engine/request_buffer.h"
#include "core/engine/workload.h"
#include "core/rsa/key.h"

namespace convoy::rsa {

// A request is an array of operands, each of RsaWorkload::limbs() limbs, and its item's key is an RsaKey. A result is
// one such number, below n, unless said otherwise.
enum class RsaKind : std::uint8_t {
  kPublic,        // {x} gives x^e. x is kept secret, since it may be a plaintext.
  kPrivate,       // {x, a blinding value} gives x^d, checked against x.
  kProduct,       // {secret factors...} gives their product. Counted as rsa_private, though any key will do.
  kProductCheck,  // {s, factors...} gives one limb: 1 if s^e is their product, or else 0. Counted as rsa_public.
};

inline constexpr std::size_t kRsaMaxFactors = 257;
inline constexpr std::size_t kRsaMinProductClassBits = 2048;

class RsaWorkload final : public engine::Workload {
 public:
  // Null where there is none: for products in the smallest class, or for a size that is not in kRsaClassBits.
  static const RsaWorkload* of(RsaKind kind, std::size_t class_bits);
  // Also null for kPrivate with a public key.
  static const RsaWorkload* of(RsaKind kind, const RsaKey& key);
  // Null for a workload of another family.
  static const RsaWorkload* from(const engine::Workload& workload);

  RsaKind kind() const { return kind_; }
  std::size_t class_bits() const { return class_bits_; }
  std::size_t limbs() const { return class_bits_ / 32; }

  bool is_well_formed(const engine::Item& item) const override;

  // Roughly, those mod n. One under both primes costs half as much.
  double multiplications(const engine::Item& item) const;
  double relative_cost(const engine::Item& item) const override;

  // Gives a private operation a blinding value of this process's own, since a chosen one could spoil its result.
  bool admit(const engine::Item& item) const override;

  // n and e, and for kPrivate also p, q, dp, dq and qinv, as limbs.
  std::size_t key_bytes() const override;
  void write_key(const engine::Key& key, MutableBytes out) const override;
  std::shared_ptr<const engine::Key> read_key(Bytes written) const override;

  // Known answers 0 and 1 of kProductCheck are a match and a mismatch.
  std::size_t known_answer_count() const override;
  void add_known_request(std::size_t number, engine::RequestBuffer& requests) const override;
  bool is_known_answer(std::size_t number, const engine::Item& item) const override;

 private:
  RsaWorkload(RsaKind kind, std::size_t class_bits);
  double multiplications(std::uint64_t e, std::size_t operands) const;

  RsaKind kind_;
  std::size_t class_bits_;
};

// For callers. Operands are big-endian and at most key->bytes() long. Each function adds a request for
// RsaWorkload::of(its kind, *key). It returns false, and adds nothing, if there is no such workload, an operand is too
// long or not below n, or the factors do not number 1 to kRsaMaxFactors. Timing reveals nothing else of the operands.

bool add_rsa_public(engine::RequestBuffer& requests, const std::shared_ptr<const RsaKey>& key, Bytes input);

// `blinding` must be key->bytes() fresh bytes from RAND_priv_bytes, used for this request alone. Also false once the
// key is known to have a false prime.
bool add_rsa_private(engine::RequestBuffer& requests, const std::shared_ptr<const RsaKey>& key, Bytes input,
                     Bytes blinding);

bool add_rsa_product(engine::RequestBuffer& requests, const std::shared_ptr<const RsaKey>& key,
                     std::span<const Bytes> factors);

bool add_rsa_product_check(engine::RequestBuffer& requests, const std::shared_ptr<const RsaKey>& key, Bytes signature,
                           std::span<const Bytes> factors);

// Writes the result, big-endian, into `out`, which must be key->bytes() long. Constant time.
void read_rsa_result(const engine::Item& item, MutableBytes out);

inline bool rsa_product_matched(const engine::Item& item) { return item.result_as<std::uint32_t>() == 1; }

// For back ends.

inline const RsaKey& rsa_key_of(const engine::Item& item) { return *static_cast<const RsaKey*>(item.key); }

// All the operands, one after another.
inline Limbs rsa_operands(const engine::Item& item) {
  return {&item.request_as<std::uint32_t>(), item.request.size() / 4};
}

inline MutableLimbs rsa_result(const engine::Item& item) {
  return {&item.result_as<std::uint32_t>(), item.result.size() / 4};
}

}  // namespace convoy::rsa
