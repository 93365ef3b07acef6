#include "core/rsa/padding.h"

#include <openssl/rsa.h>

#include <algorithm>
#include <cstring>

#include "core/base/number.h"
#include "core/rsa/oaep.h"
#include "core/rsa/pkcs1.h"
#include "core/rsa/pss.h"

namespace convoy::rsa {
namespace {

class UnpaddedSignature final : public SignaturePadding {
 public:
  bool takes(std::size_t digest_size, std::size_t bits) const override { return digest_size == (bits + 7) / 8; }

  bool pad(MutableBytes block, std::size_t /*bits*/, Bytes digest) const override {
    number::copy(block, digest);
    return true;
  }

  bool matches_var(MutableBytes block, std::size_t /*bits*/, Bytes digest) const override {
    return std::ranges::equal(block, digest);
  }

  std::optional<std::size_t> room_to_recover(std::size_t block_size) const override { return block_size; }
  std::optional<Bytes> recover_var(Bytes block) const override { return block; }
};

class UnpaddedEncryption final : public EncryptionPadding {
 public:
  bool pad(MutableBytes block, Bytes message) const override {
    if (message.size() != block.size()) return false;
    number::copy(block, message);
    return true;
  }

  bool can_unpad(std::size_t /*block_size*/) const override { return true; }

  Unpadded unpad(MutableBytes message, MutableBytes block) const override {
    number::copy(message.first(block.size()), block);
    return {true, block.size()};
  }
};

std::optional<Hash> mask_hash_of(const PaddingSettings& settings, const std::optional<Hash>& hash,
                                 OSSL_LIB_CTX* library, const char* properties) {
  const bool is_same = !*settings.mask_digest || std::strcmp(settings.mask_digest, settings.digest) == 0;
  return is_same ? hash : Hash::fetch(library, settings.mask_digest, properties);
}

}  // namespace

std::shared_ptr<const SignaturePadding> signature_padding(const PaddingSettings& settings, OSSL_LIB_CTX* library,
                                                          const char* properties) {
  if (!*settings.digest) {
    if (settings.mode == RSA_NO_PADDING) return std::make_shared<UnpaddedSignature>();
    return settings.mode == RSA_PKCS1_PADDING ? pkcs1_signature_padding() : nullptr;
  }
  const auto hash = Hash::fetch(library, settings.digest, properties);
  if (!hash) return nullptr;
  if (settings.mode == RSA_PKCS1_PADDING) return pkcs1_signature_padding(*hash);
  if (settings.mode != RSA_PKCS1_PSS_PADDING) return nullptr;
  const auto mask_hash = mask_hash_of(settings, hash, library, properties);
  return mask_hash ? pss_padding(*hash, *mask_hash, settings.salt_size, library) : nullptr;
}

std::shared_ptr<const EncryptionPadding> encryption_padding(const PaddingSettings& settings, OSSL_LIB_CTX* library) {
  if (settings.mode == RSA_NO_PADDING) return std::make_shared<UnpaddedEncryption>();
  if (settings.mode == RSA_PKCS1_PADDING) return pkcs1_encryption_padding(library);
  if (settings.mode != RSA_PKCS1_OAEP_PADDING) return nullptr;
  const auto hash = Hash::fetch(library, settings.digest, nullptr);
  const auto mask_hash = mask_hash_of(settings, hash, library, nullptr);
  return hash && mask_hash ? oaep_padding(*hash, *mask_hash, settings.label, library) : nullptr;
}

}  // namespace convoy::rsa
