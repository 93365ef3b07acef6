// The algorithms that Convoy offers in one library context.
#pragma once

#include <openssl/core.h>

#include <map>
#include <optional>
#include <vector>

#include "provider/host.h"

namespace convoy::provider {

// Those for EC and RSA keys. Convoy offers a type of key only where the default provider would otherwise manage it, so
// that a host which puts its TPM or its FIPS provider first keeps that choice.
class KeyAlgorithms {
 public:
  KeyAlgorithms(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core, Preference& preference);

  static bool covers(int operation);

  // Null if there are none.
  const OSSL_ALGORITHM* listed(int operation) const;

  // Null if no algorithm is offered.
  const HostProvider* default_provider() const { return lists_.empty() ? nullptr : &*default_; }

  // False if the host has loaded none, and that one is our own.
  bool has_default_beside() const { return has_default_beside_; }

 private:
  bool has_default_beside_ = false;
  std::optional<HostProvider> default_;
  std::map<int, std::vector<OSSL_ALGORITHM>> lists_;  // By operation. Each ends with a null entry.
};

// Those that the default provider lacks. Null for an operation that has none.
const OSSL_ALGORITHM* own_algorithms(int operation);

}  // namespace convoy::provider
