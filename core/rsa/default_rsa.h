// The default provider's RSA, for callers that bring an EVP_PKEY. These calls never come back to Convoy, whoever owns
// the key, so the engine counts each of them once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

#include "core/base/owned.h"
#include "core/rsa/padding.h"

namespace convoy::rsa {

// One operation with one padding, under any number of keys. Thread-safe, leaves nothing on the error queue, and
// throws if memory is short. It keeps the contexts that it used last, and so their keys, until it is destroyed.
class DefaultRsa {
 public:
  enum class Operation { kSign, kVerify, kEncrypt, kDecrypt };

  // `library` and what `settings` points to must outlive this.
  DefaultRsa(Operation operation, const PaddingSettings& settings, OSSL_LIB_CTX* library)
      : operation_(operation), settings_(settings), library_(library) {}

  // Whether the key's type, its restrictions and the library's policy allow the operation with these settings.
  bool accepts(EVP_PKEY* key);

  // For kVerify.
  bool verify(EVP_PKEY* key, Bytes signature, Bytes digest);

  // For the others. Returns the size of the output, or nothing if OpenSSL refuses.
  std::optional<std::size_t> transform(EVP_PKEY* key, MutableBytes output, Bytes input);

 private:
  struct Context {
    const EVP_PKEY* key = nullptr;
    bool has_copy = false;  // Whether it uses a copy of the key.
    Owned<EVP_PKEY_CTX> value;
    int uses = 0;
  };

  bool is_private() const { return operation_ == Operation::kSign || operation_ == Operation::kDecrypt; }
  bool needs_copy() const;

  template <class Use>
  bool attempt(Context& context, EVP_PKEY* key, const Use& use) const;
  template <class Use>
  bool with_context(EVP_PKEY* key, const Use& use);
  std::optional<std::size_t> decrypt_twice(EVP_PKEY* key, MutableBytes output, Bytes input);
  Context make_context(EVP_PKEY* key) const;
  Context take_idle(const EVP_PKEY* key);
  void keep_idle(Context context);

  const Operation operation_;
  const PaddingSettings settings_;
  OSSL_LIB_CTX* const library_;
  std::mutex mutex_;
  std::deque<Context> idle_;  // The latest first.
};

}  // namespace convoy::rsa
