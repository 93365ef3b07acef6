// P-256 verifications with known verdicts, for the tests of every route. Link the target p256_cases.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/base/owned.h"
#include "core/p256/workload.h"
#include "test/support/data.h"

namespace convoy::test {

struct P256Case {
  std::string name;
  p256::P256Request request;
  p256::P256Verdict verdict;
};

using P256Cases = std::vector<P256Case>;

// The order in which a kernel adds points; see gpu/kernels/p256/table.h and lanes.h.
struct P256Schedule {
  int key_window;
  int generator_window;
  int lanes;
};

// The edges of the rules: sums at infinity, digests of 0, n and above, an x between n and p, r and s out of range,
// tiny scalars, keys such as G and -G, and every kind of invalid key.
P256Cases p256_edge_cases();

// Keys solved so that one of the schedule's additions meets an equal or an opposite point.
P256Cases p256_collision_cases(P256Schedule schedule);

// The edge cases, and the collisions of each schedule that is used by default.
P256Cases p256_constructed_cases();

// Distinct keys in both forms. One signature in three is spoilt.
P256Cases p256_random_cases(Random& random, std::size_t count);

// The 1,917 recorded V2X messages, all valid, under 14 compressed keys. Nothing without the outside vectors.
std::optional<P256Cases> p256_v2x_cases();

// A copy of a valid case with one bit of its digest, r or s flipped.
P256Case spoilt(Random& random, P256Case valid);

// Another valid signature under the same key, which must be valid. This needs no private key, as the digest is free.
P256Case p256_case_with_key_of(Random& random, const p256::P256Request& request);

// The request's parts as OpenSSL takes them. The key is null if it is invalid.
Data encoded_key(const p256::P256Request& request);
Data der_signature(const p256::P256Request& request);
Owned<EVP_PKEY> public_key(const p256::P256Request& request, OSSL_LIB_CTX* library = nullptr,
                           const char* properties = "provider=default");

p256::P256Verdict default_provider_verdict(const p256::P256Request& request);

}  // namespace convoy::test
