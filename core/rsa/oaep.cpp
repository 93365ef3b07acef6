#include "core/rsa/oaep.h"

#include <openssl/rand.h>

#include <algorithm>
#include <utility>

#include "core/base/number.h"

namespace convoy::rsa {
namespace {

// All ones or all zeros.
using Mask = std::size_t;

// Both must be below 2^63.
Mask is_less(std::size_t a, std::size_t b) { return number::mask_of((a - b) >> 63); }

Mask is_zero(std::size_t value) { return is_less(value, 1); }

void assign_if(Mask mask, std::uint8_t& target, std::uint8_t value) {
  target = static_cast<std::uint8_t>((value & mask) | (target & ~mask));
}

// Moves the bytes towards the front by a secret distance, one bit of it at a time.
void shift_down(MutableBytes bytes, std::size_t distance) {
  for (std::size_t step = 1; step < bytes.size(); step *= 2) {
    const Mask moves = ~is_zero(distance & step);
    for (std::size_t i = 0; i + step < bytes.size(); ++i) assign_if(moves, bytes[i], bytes[i + step]);
  }
}

// A block is 00, `seed` and `data`, each of which masks the other. `data` is the label's digest, zeros, 01 and the
// message.
class Oaep final : public EncryptionPadding {
 public:
  Oaep(Hash mask_hash, Bytes label_digest, OSSL_LIB_CTX* library)
      : mask_hash_(std::move(mask_hash)), label_digest_(label_digest.begin(), label_digest.end()), library_(library) {}

  bool pad(MutableBytes block, Bytes message) const override {
    if (block.size() < overhead() || message.size() > block.size() - overhead()) return false;
    const MutableBytes seed = seed_of(block);
    const MutableBytes data = data_of(block);
    std::ranges::fill(block, 0);
    std::ranges::copy(label_digest_, data.begin());
    data[data.size() - message.size() - 1] = 1;
    std::ranges::copy(message, data.last(message.size()).begin());
    return RAND_bytes_ex(library_, seed.data(), seed.size(), 0) > 0 && mask_hash_.mask(data, seed) &&
           mask_hash_.mask(seed, data);
  }

  bool can_unpad(std::size_t block_size) const override { return block_size >= overhead(); }

  // Telling one fault from another, by any means, lets an attacker decrypt (Manger, 2001).
  Unpadded unpad(MutableBytes message, MutableBytes block) const override {
    const MutableBytes data = data_of(block);
    require_hashed(mask_hash_.mask(seed_of(block), data) && mask_hash_.mask(data, seed_of(block)));

    std::size_t faults = block[0];
    for (std::size_t i = 0; i < label_digest_.size(); ++i) faults |= data[i] ^ label_digest_[i];

    Mask is_in_zeros = ~Mask{0};
    std::size_t zeros = 0;
    for (const std::uint8_t byte : data.subspan(label_digest_.size())) {
      faults |= is_in_zeros & (byte >> 1);  // The first that is not 00 must be 01.
      is_in_zeros &= is_zero(byte);
      zeros += is_in_zeros & 1;
    }
    const Mask is_valid = is_zero(faults) & ~is_in_zeros;

    const MutableBytes longest = block.subspan(overhead());
    const std::size_t size = (longest.size() - zeros) & is_valid;
    shift_down(longest, zeros);
    for (std::size_t i = 0; i < longest.size(); ++i) {
      std::size_t place = i;
      asm("" : "+r"(place));  // Or the compiler may count the loop, and address the bytes, from the secret size.
      assign_if(is_less(place, size), message[i], longest[i]);
    }
    return {(is_valid & 1) != 0, size};
  }

 private:
  std::size_t overhead() const { return 2 * label_digest_.size() + 2; }
  MutableBytes seed_of(MutableBytes block) const { return block.subspan(1, label_digest_.size()); }
  MutableBytes data_of(MutableBytes block) const { return block.subspan(1 + label_digest_.size()); }

  Hash mask_hash_;
  std::vector<std::uint8_t> label_digest_;
  OSSL_LIB_CTX* library_;
};

}  // namespace

std::shared_ptr<const EncryptionPadding> oaep_padding(const Hash& hash, const Hash& mask_hash, Bytes label,
                                                      OSSL_LIB_CTX* library) {
  Hash::Digest label_digest{};
  if (!hash.digest(label_digest.data(), {label})) return nullptr;
  return std::make_shared<Oaep>(mask_hash, Bytes(label_digest).first(hash.size()), library);
}

}  // namespace convoy::rsa
