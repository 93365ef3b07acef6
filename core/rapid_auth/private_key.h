// The offline stage: private operations in batches.
#pragma once

#include <cstddef>
#include <functional>

#include "core/engine/engine.h"
#include "core/rapid_auth/modulus.h"
#include "core/rsa/lazy_key.h"

namespace convoy::rapid_auth {

// Thread-safe.
class PrivateKey {
 public:
  // Copies the key. Throws a Refusal unless it is an exportable private RSA key with e = 65537.
  explicit PrivateKey(const EVP_PKEY& key);

  std::vector<std::uint8_t> n() const;

  // Says where number `index` is, writing it there first. It must be below n, and as long. May be called twice for one
  // index, and from several threads at once.
  using Fill = std::function<MutableBytes(std::size_t index)>;

  // Replaces each of `count` numbers by its d-th power, on the fastest route. Every result has been checked, since one
  // faulty half of one would give away the key.
  void raise(engine::Engine& engine, std::size_t count, const Modulus& modulus, const Fill& fill) const;

 private:
  Owned<EVP_PKEY> key_;
  rsa::LazyEvpKey for_devices_{key_.get()};
};

}  // namespace convoy::rapid_auth
