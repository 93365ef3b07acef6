// A short cut for importing P-256 public keys, which a TLS client does in every handshake. Most of an import goes on
// building the curve, so a key that differs from an earlier one only in its point is made from a copy of that one.
#pragma once

#include <openssl/crypto.h>

#include <atomic>
#include <memory>
#include <string>

#include "provider/keymgmt/key.h"

namespace convoy::provider {

// Thread-safe. Its keys belong to one load of the default provider.
class P256Importer {
 public:
  ~P256Importer();

  // What importing into a new key would give, or null if the default provider must do that itself.
  std::shared_ptr<Key> import(const Functions& functions, void* default_context, int selection,
                              const OSSL_PARAM* parameters) const;

 private:
  std::shared_ptr<Key> copy_model(const Functions& functions, void* default_context, int selection,
                                  const OSSL_PARAM* parameters) const;

  // The first such key, and all that it was imported with but its point.
  struct Model {
    std::string description;
    std::shared_ptr<Key> key;
    decltype(&OPENSSL_init_crypto) start_host;  // Fails once the clean-up has begun. May be null.
    Model* kept_earlier = nullptr;
  };

  mutable std::atomic<Model*> model_{nullptr};
};

}  // namespace convoy::provider
