// What the operations share in making inputs and checking answers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "convoy/status.h"
#include "core/base/bytes.h"
#include "core/base/owned.h"
#include "tools/bench/subject.h"

namespace convoy::tools::bench {

using Random = std::mt19937_64;

inline void fill_randomly(Random& random, MutableBytes bytes) {
  std::ranges::generate(bytes, [&] { return static_cast<std::uint8_t>(random()); });
}

inline Owned<BIGNUM> random_number(Random& random, std::size_t size) {
  std::vector<std::uint8_t> bytes(size);
  fill_randomly(random, bytes);
  return Owned<BIGNUM>(BN_bin2bn(bytes.data(), static_cast<int>(size), nullptr));
}

inline void store(const Owned<BIGNUM>& number, MutableBytes out) {
  BN_bn2binpad(number.get(), out.data(), static_cast<int>(out.size()));
}

// Null if OpenSSL refuses it.
inline Owned<EVP_PKEY> import_key(OSSL_LIB_CTX* library, const char* type, int selection, OSSL_PARAM* parameters) {
  const Owned<EVP_PKEY_CTX> importer(EVP_PKEY_CTX_new_from_name(library, type, nullptr));
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_fromdata_init(importer.get()) == 1) EVP_PKEY_fromdata(importer.get(), &key, selection, parameters);
  return Owned<EVP_PKEY>(key);
}

// Whether each status in the range is the expected one. Leaves none so.
inline bool take_statuses(std::vector<convoy_status>& statuses, Range range, convoy_status expected = CONVOY_OK) {
  bool are_ok = true;
  for (convoy_status& status : std::span(statuses).subspan(range.first, range.count)) {
    are_ok &= std::exchange(status, CONVOY_NOT_DONE) == expected;
  }
  return are_ok;
}

}  // namespace convoy::tools::bench
