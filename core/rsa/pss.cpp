#include "core/rsa/pss.h"

#include <openssl/rand.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <utility>

#include "core/rsa/random_pool.h"

namespace convoy::rsa {
namespace {

// RSA_PSS_SALTLEN_AUTO_DIGEST_MAX, which OpenSSL has from 3.1: a module built for 3.0 may be loaded by a later one.
constexpr int kSaltAutoDigestMax = -4;

constexpr std::uint8_t kTrailer = 0xBC;

// The encoded message has one bit fewer than the modulus, and so may be a byte shorter than the block.
std::size_t encoded_size(std::size_t bits) { return (bits + 6) / 8; }
std::uint8_t usable_top_bits(std::size_t bits) {
  return static_cast<std::uint8_t>(0xFF >> (8 * encoded_size(bits) - (bits - 1)));
}

// An encoded message is `data`, `seal` and the trailer. `data` is zeros, 01 and the salt, masked by the seal.
struct Parts {
  MutableBytes data;
  MutableBytes seal;
};

class Pss final : public SignaturePadding {
 public:
  Pss(Hash hash, Hash mask_hash, int salt_rule, OSSL_LIB_CTX* library)
      : hash_(std::move(hash)), mask_hash_(std::move(mask_hash)), salt_rule_(salt_rule), library_(library) {}

  bool takes(std::size_t digest_size, std::size_t bits) const override {
    return digest_size == hash_.size() && salt_size(bits) <= longest_salt(bits);
  }

  bool pad(MutableBytes block, std::size_t bits, Bytes digest) const override {
    const auto [data, seal] = parts_of(block, bits);
    const MutableBytes salt = data.last(salt_size(bits));
    std::ranges::fill(block, 0);
    data[data.size() - salt.size() - 1] = 1;
    block.back() = kTrailer;
    if (!salt.empty() && !salts_.draw(salt, library_)) return false;
    if (!make_seal(seal.data(), digest, salt) || !mask_hash_.mask(data, seal)) return false;
    data[0] &= usable_top_bits(bits);
    return true;
  }

  bool matches_var(MutableBytes block, std::size_t bits, Bytes digest) const override {
    const auto [data, seal] = parts_of(block, bits);
    const bool is_too_long = block[0] >> (bits - 1) % 8 != 0;
    if (is_too_long || block.back() != kTrailer) return false;
    require_hashed(mask_hash_.mask(data, seal));
    data[0] &= usable_top_bits(bits);

    const auto marker = std::ranges::find_if(data, [](std::uint8_t byte) { return byte != 0; });
    if (marker == data.end() || *marker != 1) return false;
    const Bytes salt(marker + 1, data.end());
    const bool takes_any_salt = salt_rule_ == RSA_PSS_SALTLEN_AUTO || salt_rule_ == kSaltAutoDigestMax;
    if (!takes_any_salt && salt.size() != salt_size(bits)) return false;

    Hash::Digest expected{};
    require_hashed(make_seal(expected.data(), digest, salt));
    return std::equal(seal.begin(), seal.end(), expected.begin());
  }

 private:
  // The smallest modulus that is offloaded has room for the longest digest.
  std::size_t longest_salt(std::size_t bits) const { return encoded_size(bits) - hash_.size() - 2; }

  std::size_t salt_size(std::size_t bits) const {
    if (salt_rule_ >= 0) return salt_rule_;
    if (salt_rule_ == RSA_PSS_SALTLEN_DIGEST) return hash_.size();
    return salt_rule_ == kSaltAutoDigestMax ? std::min(hash_.size(), longest_salt(bits)) : longest_salt(bits);
  }

  Parts parts_of(MutableBytes block, std::size_t bits) const {
    const MutableBytes encoded = block.last(encoded_size(bits));
    const std::size_t data_size = encoded.size() - hash_.size() - 1;
    return {encoded.first(data_size), encoded.subspan(data_size, hash_.size())};
  }

  bool make_seal(std::uint8_t* seal, Bytes digest, Bytes salt) const {
    constexpr std::uint8_t kZeros[8] = {};
    return hash_.digest(seal, {kZeros, digest, salt});
  }

  Hash hash_;
  Hash mask_hash_;
  int salt_rule_;
  OSSL_LIB_CTX* library_;
  RandomPool salts_{RAND_bytes_ex};
};

}  // namespace

std::shared_ptr<const SignaturePadding> pss_padding(const Hash& hash, const Hash& mask_hash, int salt_size,
                                                    OSSL_LIB_CTX* library) {
  if (salt_size < kSaltAutoDigestMax || hash.nid() == NID_mdc2) return nullptr;
  return std::make_shared<Pss>(hash, mask_hash, salt_size, library);
}

}  // namespace convoy::rsa
