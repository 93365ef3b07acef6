#include "core/rsa/requests.h"

namespace convoy::rsa {

bool add_raw(engine::RequestBuffer& requests, const LazyRsaKey& key, RsaKind kind, Bytes input, OSSL_LIB_CTX* library) {
  const SharedRsaKey& numbers = key.for_devices(kind);
  if (!numbers || input.size() != numbers->bytes()) return false;
  if (kind == RsaKind::kPublic) return add_rsa_public(requests, numbers, input);
  RsaBlock blinding(*numbers);
  return key.blinding().draw(blinding.bytes(), library) && add_rsa_private(requests, numbers, input, blinding.bytes());
}

bool add_signing(engine::RequestBuffer& requests, const LazyRsaKey& key, const SignaturePadding* padding, Bytes digest,
                 OSSL_LIB_CTX* library) {
  if (!padding) return false;
  const SharedRsaKey& numbers = key.for_devices(RsaKind::kPrivate);
  if (!numbers || !padding->takes(digest.size(), numbers->bits())) return false;
  RsaBlock block(*numbers);
  return padding->pad(block.bytes(), numbers->bits(), digest) &&
         add_raw(requests, key, RsaKind::kPrivate, block.bytes(), library);
}

bool add_verification(engine::RequestBuffer& requests, const LazyRsaKey& key, const SignaturePadding* padding,
                      Bytes signature, Bytes digest) {
  if (!padding) return false;
  const SharedRsaKey& numbers = key.for_devices(RsaKind::kPublic);
  return numbers && padding->takes(digest.size(), numbers->bits()) &&
         add_raw(requests, key, RsaKind::kPublic, signature, nullptr);
}

bool add_encryption(engine::RequestBuffer& requests, const LazyRsaKey& key, const EncryptionPadding* padding,
                    Bytes message) {
  if (!padding) return false;
  const SharedRsaKey& numbers = key.for_devices(RsaKind::kPublic);
  if (!numbers) return false;
  RsaBlock block(*numbers);
  return padding->pad(block.bytes(), message) && add_raw(requests, key, RsaKind::kPublic, block.bytes(), nullptr);
}

bool add_decryption(engine::RequestBuffer& requests, const LazyRsaKey& key, const EncryptionPadding* padding,
                    Bytes ciphertext, OSSL_LIB_CTX* library) {
  return padding && padding->can_unpad(key.bytes()) && add_raw(requests, key, RsaKind::kPrivate, ciphertext, library);
}

std::size_t read_block(std::uint8_t* out, const engine::Item& item) {
  const std::size_t size = rsa_key_of(item).bytes();
  read_rsa_result(item, {out, size});
  return size;
}

std::optional<std::size_t> read_plaintext(std::uint8_t* out, const engine::Item& item,
                                          const EncryptionPadding& padding) {
  RsaBlock block(item);
  const auto [is_valid, size] = padding.unpad({out, block.bytes().size()}, block.bytes());
  return is_valid ? std::optional(size) : std::nullopt;
}

bool is_verified_var(const engine::Item& item, const SignaturePadding& padding, Bytes digest) {
  return padding.matches_var(RsaBlock(item).bytes(), rsa_key_of(item).bits(), digest);
}

}  // namespace convoy::rsa
