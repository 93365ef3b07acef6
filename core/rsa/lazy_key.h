// One of OpenSSL's RSA keys, from which the form that devices use is made only if a request is offloaded.
#pragma once

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <cstddef>
#include <memory>

#include "core/base/derived.h"
#include "core/rsa/key_cache.h"
#include "core/rsa/random_pool.h"
#include "core/rsa/workload.h"

namespace convoy::rsa {

// Thread-safe, leaves nothing on the error queue, and throws if memory is short. For any kind but kPrivate, only n and
// e are read.
class LazyRsaKey {
 public:
  // The modulus's length, or 0 if the key has none.
  std::size_t bytes() const { return public_sizes().modulus_bytes; }

  // Whether it has a private exponent, which is not to say that it can be offloaded.
  bool is_private() const;

  // Null if the key cannot be offloaded for this. Cheap, because it looks only at the lengths of the key's numbers.
  const RsaWorkload* workload(RsaKind kind) const;

  // The key for that workload. Null if there is none, or if the numbers turn out not to fit together.
  const SharedRsaKey& for_devices(RsaKind kind) const;

  // For the key's private operations.
  const RandomPool& blinding() const {
    return blinding_.get([] { return RandomPool(RAND_priv_bytes_ex); });
  }

 protected:
  LazyRsaKey() = default;
  ~LazyRsaKey() { forget(); }

  // Drops all that was derived, and has the devices wipe their copies. Not while another thread uses the key.
  void forget();

 private:
  struct PublicSizes {
    std::size_t modulus_bytes;
    std::size_t class_bits;  // 0 for none.
  };

  virtual bool get_numbers(OSSL_PARAM* wanted) const = 0;

  // The key under which a conversion is kept for later objects, or null if it is not to be kept.
  virtual const EVP_PKEY* cached_under() const { return nullptr; }

  bool get_quietly(OSSL_PARAM* wanted) const;
  const PublicSizes& public_sizes() const;
  std::size_t private_class_bits() const;
  SharedRsaKey convert(RsaKind kind) const;

  Derived<PublicSizes> public_sizes_;
  Derived<std::size_t> private_class_bits_;
  Derived<SharedRsaKey> public_key_;
  Derived<SharedRsaKey> private_key_;
  Derived<RandomPool> blinding_;
};

// An EVP_PKEY of any provider or type, or null. It is borrowed, and must not change meanwhile. Its converted
// form may outlive this object: see key_cache.h. Make it on the application's thread, whose default library context
// decides that, and not on an array's helper.
class LazyEvpKey final : public LazyRsaKey {
 public:
  explicit LazyEvpKey(EVP_PKEY* key) : key_(key) {}

  EVP_PKEY* get() const { return key_; }

 private:
  bool get_numbers(OSSL_PARAM* wanted) const override { return key_ && EVP_PKEY_get_params(key_, wanted) == 1; }
  const EVP_PKEY* cached_under() const override { return is_cached_ ? key_ : nullptr; }

  EVP_PKEY* key_;
  bool is_cached_ = thread_reports_frees();
};

}  // namespace convoy::rsa
