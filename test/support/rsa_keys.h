// RSA keys for tests: of any size, the same on every run, and quick to make.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/base/owned.h"
#include "core/rsa/samples.h"

namespace convoy::test {

// Has the BIGNUMs n, e, d, p, q, dp, dq and qinv, and numbers() for rsa::RsaKey's factories.
using RsaTestKey = rsa::RsaSampleKey;

// A prime with its top two bits set, so that the bits of a product add up. For seeds 0 and 1, those that rsa_key needs
// at the sizes listed there are stored. Others are searched for once per process: about 0.05 s at 1,024 bits, 0.5 s at
// 2,048 and 5 s at 4,096. To choose which prime is the larger, or unequal ones, pass two of these to RsaTestKey.
Owned<BIGNUM> rsa_prime(std::size_t bits, std::uint32_t seed);

// A key whose modulus has exactly this many bits. Each variant is another key. Variant 0 needs no search at 1024, 2047
// to 2049, 3071 to 3073, 4095 to 4097, 6144, 8191, 8192 and 8200 bits, nor variant 1 at 2048, 3072 and 4096.
// Any divisor of 2^32 - 1 (3, 17, 65537...) or large prime (kLargestExponent) will do as e.
RsaTestKey rsa_key(std::size_t bits, std::uint64_t e = 65537, std::uint32_t variant = 0);

// A key that RsaKey's factory accepts, but whose p is not a prime: its half of the CRT goes wrong.
RsaTestKey key_with_a_false_prime();

inline constexpr std::uint64_t kLargestExponent = 0xFFFFFFFFFFFFFFC5;

// The key in a library context, which may be null. `selection` is EVP_PKEY_KEYPAIR or EVP_PKEY_PUBLIC_KEY.
Owned<EVP_PKEY> rsa_pkey(const RsaTestKey& key, OSSL_LIB_CTX* library, int selection = EVP_PKEY_KEYPAIR,
                         const std::string& type = "RSA", const char* properties = nullptr);

}  // namespace convoy::test
