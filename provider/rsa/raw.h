// RSA without padding, on an array of numbers under one key.
#pragma once

#include <atomic>
#include <cstddef>

#include "batch/task.h"
#include "provider/rsa/default_rsa.h"
#include "provider/rsa/lazy_key.h"

namespace convoy::provider {

// Item i raises block i of `inputs` to e (kPublic) or d (kPrivate), into block i of `outputs`. A block is key.bytes()
// long and big-endian. The two arrays may be the same. On either route, a private operation is blinded and checked.
class RawRsa final : public batch::Task {
 public:
  // All is borrowed. `library` gives the random bytes and the default provider, and may be null.
  RawRsa(const LazyEvpKey& key, RsaKind kind, MutableBytes outputs, Bytes inputs, OSSL_LIB_CTX* library);

  // Answers every item through the engine. False if OpenSSL refused one: it is not below n, or the key is unfit.
  bool run();

  bool encode(std::size_t index, batch::Parcel& parcel) override;
  void decode(std::size_t index, const batch::Item& item) override;
  void compute(std::size_t index) override;

 private:
  template <class Span>
  Span block(Span array, std::size_t index) const {
    return array.subspan(index * key_.bytes(), key_.bytes());
  }

  const LazyEvpKey& key_;
  RsaKind kind_;
  MutableBytes outputs_;
  Bytes inputs_;
  OSSL_LIB_CTX* library_;
  DefaultRsa fallback_;
  std::atomic<bool> has_failed_{false};
};

}  // namespace convoy::provider
