// Keys and checksums as the RSA kernels expect them; see gpu/kernels/rsa/layout.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/rsa/workload.h"
#include "gpu/kernels/rsa/layout.h"
#include "gpu/word_sums.h"

namespace convoy::gpu {

// The checksum's terms for consecutive words.
inline std::uint64_t sum_limbs(rsa::Limbs words, std::uint32_t position) {
  return sum_words(bytes_of(words), position);
}

inline std::size_t packed_key_words(const rsa::RsaWorkload& workload) {
  const bool is_private = workload.kind() == rsa::RsaKind::kPrivate;
  return rsa_key_offset(is_private ? RSA_KEY_NUMBERS : RSA_KEY_PRIMES, static_cast<std::uint32_t>(workload.limbs()));
}

// Writes packed_key_words(workload) words, which include secrets only for private operations. Constant time.
inline void pack_key(rsa::MutableLimbs out, const rsa::RsaWorkload& workload, const rsa::RsaKey& key) {
  auto next = out.begin();
  const auto append = [&](rsa::Limbs number) { next = std::ranges::copy(number, next).out; };
  const auto append_less_one = [&](rsa::Limbs odd) {
    *next++ = odd[0] - 1;
    append(odd.subspan(1));
  };

  const rsa::RsaKey::Secrets* secrets = workload.kind() == rsa::RsaKind::kPrivate ? key.secrets() : nullptr;
  const rsa::RsaKey::Modulus& modulus = secrets ? secrets->modulus : key.modulus();
  *next++ = static_cast<std::uint32_t>(key.e());
  *next++ = static_cast<std::uint32_t>(key.e() >> 32);
  append(modulus.n);
  append(modulus.r_squared);
  if (!secrets) return;
  append(secrets->p);
  append(secrets->q);
  append_less_one(secrets->dp);
  append_less_one(secrets->dq);
  append(secrets->p_unit);
  append(secrets->q_unit);
}

}  // namespace convoy::gpu
