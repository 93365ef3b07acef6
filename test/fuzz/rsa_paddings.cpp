// Nearly valid RSA blocks. The default provider gets each through a raw RSA operation, and must reach our verdict.
#include <openssl/err.h>
#include <openssl/rsa.h>

#include <algorithm>

#include "core/rsa/hash.h"
#include "core/rsa/padding.h"
#include "test/fuzz/fuzz.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

using Block = std::vector<std::uint8_t>;
using rsa::PaddingSettings;
using Initialise = int(EVP_PKEY_CTX*);
using Transform = int(EVP_PKEY_CTX*, std::uint8_t*, std::size_t*, const std::uint8_t*, std::size_t);

constexpr const char* kDigests[] = {"SHA256", "SHA1", "SHA384", "SHA512", "SHA3-256"};

Owned<EVP_PKEY_CTX> context_for(EVP_PKEY* key, Initialise* initialise, const PaddingSettings& settings) {
  Owned<EVP_PKEY_CTX> owned(EVP_PKEY_CTX_new(key, nullptr));
  EVP_PKEY_CTX* context = owned.get();
  initialise(context);
  EVP_PKEY_CTX_set_rsa_padding(context, settings.mode);
  const auto set_digest =
      settings.mode == RSA_PKCS1_OAEP_PADDING ? EVP_PKEY_CTX_set_rsa_oaep_md : EVP_PKEY_CTX_set_signature_md;
  if (*settings.digest) set_digest(context, EVP_get_digestbyname(settings.digest));
  if (*settings.mask_digest) EVP_PKEY_CTX_set_rsa_mgf1_md(context, EVP_get_digestbyname(settings.mask_digest));
  if (settings.mode == RSA_PKCS1_PSS_PADDING) EVP_PKEY_CTX_set_rsa_pss_saltlen(context, settings.salt_size);
  return owned;
}

std::optional<Block> by_default(EVP_PKEY* key, Initialise* initialise, Transform* transform,
                                const PaddingSettings& settings, const Block& input) {
  Block output(input.size());
  std::size_t size = output.size();
  if (transform(context_for(key, initialise, settings).get(), output.data(), &size, input.data(), input.size()) <= 0) {
    return std::nullopt;
  }
  output.resize(size);
  return output;
}

void compare_signature(EVP_PKEY* key, const PaddingSettings& settings, Input& input) {
  const std::size_t bits = EVP_PKEY_get_bits(key);
  const Block digest(*settings.digest ? EVP_MD_get_size(EVP_get_digestbyname(settings.digest)) : 1 + input.byte(), 7);
  const auto padding = rsa::signature_padding(settings, nullptr, nullptr);
  Block block(EVP_PKEY_get_size(key));
  if (!padding || !padding->takes(digest.size(), bits)) return;
  check(padding->pad(block, bits, digest), "what is taken is padded");
  input.spoil(block);
  const auto signature = by_default(key, EVP_PKEY_sign_init, EVP_PKEY_sign, {RSA_NO_PADDING}, block);
  if (!signature) return;  // The block is above the modulus.

  if (padding->room_to_recover(block.size())) {
    const auto ours = padding->recover_var(block);
    const auto theirs = by_default(key, EVP_PKEY_verify_recover_init, EVP_PKEY_verify_recover, settings, *signature);
    check(!ours || (theirs && std::ranges::equal(*ours, *theirs)), "the same digest is recovered");
    check(ours || !theirs || theirs->empty(), "every digest is recovered");
  }
  const int theirs = EVP_PKEY_verify(context_for(key, EVP_PKEY_verify_init, settings).get(), signature->data(),
                                     signature->size(), digest.data(), digest.size());
  check(padding->matches_var(block, bits, digest) == (theirs == 1), "the same signatures are valid");
}

// The block is spoilt beneath its masks, where a change is not spread over all of it.
void compare_oaep(EVP_PKEY* key, const PaddingSettings& settings, Input& input) {
  const auto padding = rsa::encryption_padding(settings, nullptr);
  Block block(EVP_PKEY_get_size(key));
  const std::uint8_t filling = input.byte();
  if (!padding->pad(block, Block(input.byte() % 100, filling))) return;
  const auto mask_hash = rsa::Hash::fetch(nullptr, settings.mask_digest, nullptr);
  const MutableBytes seed = MutableBytes(block).subspan(1, EVP_MD_get_size(EVP_get_digestbyname(settings.digest)));
  const MutableBytes data = MutableBytes(block).subspan(1 + seed.size());
  check(mask_hash->mask(seed, data) && mask_hash->mask(data, seed), "a block can be unmasked");
  input.spoil(block);
  check(mask_hash->mask(data, seed) && mask_hash->mask(seed, data), "a block can be masked");
  const auto ciphertext = by_default(key, EVP_PKEY_encrypt_init, EVP_PKEY_encrypt, {RSA_NO_PADDING}, block);
  if (!ciphertext) return;

  const auto theirs = by_default(key, EVP_PKEY_decrypt_init, EVP_PKEY_decrypt, settings, *ciphertext);
  Block message(block.size());
  const auto [is_valid, size] = padding->unpad(message, block);
  check(is_valid == theirs.has_value(), "the same ciphertexts are valid");
  check(!is_valid || std::ranges::equal(Bytes(message).first(size), *theirs), "the plaintext is the same");
}

}  // namespace

void fuzz(Input input) {
  // At 1,025 bits, a PSS message is a byte shorter than the modulus.
  static const Owned<EVP_PKEY> keys[] = {rsa_pkey(rsa_key(1024), nullptr), rsa_pkey(rsa_key(1025), nullptr)};
  EVP_PKEY* key = input.choice(keys).get();
  switch (input.byte() % 4) {
    case 0:
      compare_signature(key, {RSA_PKCS1_PADDING}, input);
      break;
    case 1:
      compare_signature(key, {RSA_PKCS1_PADDING, input.choice(kDigests)}, input);
      break;
    case 2:
      compare_signature(
          key, {RSA_PKCS1_PSS_PADDING, input.choice(kDigests), input.choice(kDigests), input.byte() % 112 - 3}, input);
      break;
    default:
      compare_oaep(key, {RSA_PKCS1_OAEP_PADDING, input.choice(kDigests), input.choice(kDigests)}, input);
  }
  ERR_clear_error();
}

}  // namespace convoy::test
