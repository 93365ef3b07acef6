// The little arithmetic that the host does on RSA secrets. Numbers are 32-bit limbs, least significant first. Timing
// depends on lengths alone, which BIGNUM does not promise.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/bytes.h"

namespace convoy::workloads {

static_assert(std::endian::native == std::endian::little, "limbs are shared with devices as they lie in memory");

using Limbs = std::span<const std::uint32_t>;
using MutableLimbs = std::span<std::uint32_t>;

namespace limbs {

using Number = SecretVector<std::uint32_t>;

// A limb of a big-endian number, or 0 beyond its length.
inline std::uint32_t limb_of(Bytes big_endian, std::size_t index) {
  std::uint32_t limb = 0;
  if (4 * index + 4 <= big_endian.size()) {
    std::memcpy(&limb, &big_endian[big_endian.size() - 4 * index - 4], 4);
    return __builtin_bswap32(limb);
  }
  for (std::size_t i = 0; 4 * index + i < big_endian.size(); ++i) limb = limb << 8 | big_endian[i];
  return limb;
}

// The value must fit.
inline void from_big_endian(MutableLimbs out, Bytes value) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = limb_of(value, i);
}

// Writes the lowest out.size() bytes of the value, which must have that many.
inline void to_big_endian(MutableBytes out, Limbs value) {
  const std::size_t whole = out.size() / 4;
  for (std::size_t i = 0; i < whole; ++i) {
    const std::uint32_t swapped = __builtin_bswap32(value[i]);
    std::memcpy(&out[out.size() - 4 * i - 4], &swapped, 4);
  }
  const std::size_t rest = out.size() % 4;
  for (std::size_t i = 0; i < rest; ++i) out[rest - 1 - i] = static_cast<std::uint8_t>(value[whole] >> 8 * i);
}

// The big-endian value must be no longer than the bound.
inline bool is_below(Bytes big_endian, Limbs bound) {
  std::uint64_t borrow = 0;
  for (std::size_t i = 0; i < bound.size(); ++i) borrow = (limb_of(big_endian, i) - borrow - bound[i]) >> 63;
  return borrow != 0;
}

// out = a - b, all of one length, and returns the borrow. out may be a or b.
inline std::uint32_t subtract(MutableLimbs out, Limbs a, Limbs b) {
  std::uint64_t borrow = 0;
  for (std::size_t i = 0; i < out.size(); ++i) {
    const std::uint64_t difference = a[i] - borrow - b[i];
    out[i] = static_cast<std::uint32_t>(difference);
    borrow = difference >> 63;
  }
  return static_cast<std::uint32_t>(borrow);
}

inline Number multiply(Limbs a, Limbs b) {
  Number product(a.size() + b.size());
  for (std::size_t i = 0; i < b.size(); ++i) {
    std::uint64_t carry = 0;
    for (std::size_t j = 0; j < a.size(); ++j) {
      carry += std::uint64_t{a[j]} * b[i] + product[i + j];
      product[i + j] = static_cast<std::uint32_t>(carry);
      carry >>= 32;
    }
    product[i + a.size()] = static_cast<std::uint32_t>(carry);
  }
  return product;
}

// Divides a bit at a time, which suits work that is done once for a key. The modulus must not be 0.
inline Number remainder(Limbs value, Limbs modulus) {
  Number rest(modulus.size());
  Number reduced(modulus.size());
  for (std::size_t bit = 32 * value.size(); bit-- > 0;) {
    std::uint32_t carry = value[bit / 32] >> bit % 32 & 1;
    for (std::uint32_t& limb : rest) {
      const std::uint32_t top = limb >> 31;
      limb = limb << 1 | carry;
      carry = top;
    }
    std::uint32_t keep = 0 - (subtract(reduced, rest, modulus) & ~carry);
    asm("" : "+r"(keep));  // Or the compiler may turn the mask back into a branch.
    for (std::size_t i = 0; i < rest.size(); ++i) rest[i] = (rest[i] & keep) | (reduced[i] & ~keep);
  }
  return rest;
}

}  // namespace limbs
}  // namespace convoy::workloads
