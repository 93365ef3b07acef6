// RSA's paddings, as interfaces. A block is as long as the modulus. Whatever a padding does not take is left to the
// default provider, which knows how to refuse it.
#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <memory>
#include <optional>

#include "core/base/bytes.h"

namespace convoy::rsa {

// Immutable, and so thread-safe.
class SignaturePadding {
 public:
  virtual ~SignaturePadding() = default;

  // Whether such a digest can be signed with a modulus of this many bits. `pad` and `matches` require it.
  virtual bool takes(std::size_t digest_size, std::size_t bits) const = 0;

  // False if hashing or the random generator failed.
  virtual bool pad(MutableBytes block, std::size_t bits, Bytes digest) const = 0;

  // May overwrite the block.
  virtual bool matches_var(MutableBytes block, std::size_t bits, Bytes digest) const = 0;

  // The room that recovery needs, or nothing if this padding hides its digest.
  virtual std::optional<std::size_t> room_to_recover(std::size_t /*block_size*/) const { return std::nullopt; }

  // The digest within the block, or nothing if the padding is wrong.
  virtual std::optional<Bytes> recover_var(Bytes /*block*/) const { return std::nullopt; }
};

// The same.
class EncryptionPadding {
 public:
  // Both fields are secret until the caller acts on them.
  struct Unpadded {
    bool is_valid;
    std::size_t size;
  };

  virtual ~EncryptionPadding() = default;

  // False if the message does not fit, or if hashing or the random generator failed.
  virtual bool pad(MutableBytes block, Bytes message) const = 0;

  virtual bool can_unpad(std::size_t /*block_size*/) const { return false; }

  // Overwrites the block. `message` is as long as the block, and changes only where a valid message goes. No branch or
  // address depends on the block's contents.
  virtual Unpadded unpad(MutableBytes /*message*/, MutableBytes /*block*/) const { return {}; }
};

// A padding and its parameters, in OpenSSL's terms.
struct PaddingSettings {
  int mode = 0;                  // RSA_PKCS1_PADDING, and so on.
  const char* digest = "";       // Empty for none.
  const char* mask_digest = "";  // Empty for the same as `digest`.
  int salt_size = 0;             // Or an RSA_PSS_SALTLEN_* rule.
  Bytes label;
};

// Null for settings that only the default provider knows. Digests and random bytes come from `library`, which must
// outlive the padding.
std::shared_ptr<const SignaturePadding> signature_padding(const PaddingSettings& settings, OSSL_LIB_CTX* library,
                                                          const char* properties);
std::shared_ptr<const EncryptionPadding> encryption_padding(const PaddingSettings& settings, OSSL_LIB_CTX* library);

}  // namespace convoy::rsa
