// Each RSA operation in two halves: making the request for a device, and using its result. EVP calls and the batch API
// share these.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/rsa/lazy_key.h"
#include "core/rsa/padding.h"

namespace convoy::rsa {

// A number as long as a modulus, big-endian, on the stack. It wipes itself.
class RsaBlock {
 public:
  explicit RsaBlock(const RsaKey& key) : size_(key.bytes()) {}
  explicit RsaBlock(const engine::Item& answered) : RsaBlock(rsa_key_of(answered)) {
    read_rsa_result(answered, bytes());
  }
  RsaBlock(const RsaBlock&) = delete;
  ~RsaBlock() { wipe(bytes()); }

  MutableBytes bytes() { return {storage_.data(), size_}; }

 private:
  std::array<std::uint8_t, kRsaClassBits.back() / 8> storage_;
  std::size_t size_;
};

// The add_ functions return false, and add nothing, for whatever the default provider should answer or refuse. That
// includes a null padding. A private operation is blinded with fresh bytes from `library`.

// `kind` is kPublic or kPrivate. The input must be as long as the modulus, and below it.
bool add_raw(engine::RequestBuffer& requests, const LazyRsaKey& key, RsaKind kind, Bytes input, OSSL_LIB_CTX* library);

bool add_signing(engine::RequestBuffer& requests, const LazyRsaKey& key, const SignaturePadding* padding, Bytes digest,
                 OSSL_LIB_CTX* library);
bool add_verification(engine::RequestBuffer& requests, const LazyRsaKey& key, const SignaturePadding* padding,
                      Bytes signature, Bytes digest);
bool add_encryption(engine::RequestBuffer& requests, const LazyRsaKey& key, const EncryptionPadding* padding,
                    Bytes message);
bool add_decryption(engine::RequestBuffer& requests, const LazyRsaKey& key, const EncryptionPadding* padding,
                    Bytes ciphertext, OSSL_LIB_CTX* library);

// `out` has room for a block. These two return the size of what they wrote.
std::size_t read_block(std::uint8_t* out, const engine::Item& item);
std::optional<std::size_t> read_plaintext(std::uint8_t* out, const engine::Item& item,
                                          const EncryptionPadding& padding);

bool is_verified_var(const engine::Item& item, const SignaturePadding& padding, Bytes digest);

}  // namespace convoy::rsa
