#include "core/rsa/pkcs1.h"

#include <openssl/asn1.h>
#include <openssl/objects.h>
#include <openssl/rand.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace convoy::rsa {
namespace {

// A block is 00, its type, at least eight bytes of filler, 00, and the payload.
constexpr std::size_t kOverhead = 11;
constexpr std::uint8_t kSignatureType = 1;
constexpr std::uint8_t kEncryptionType = 2;

// Writes all but the filler and the payload, and returns the filler.
MutableBytes frame(MutableBytes block, std::uint8_t type, std::size_t payload_size) {
  block[0] = 0;
  block[1] = type;
  block[block.size() - payload_size - 1] = 0;
  return block.subspan(2, block.size() - payload_size - 3);
}

std::optional<Bytes> signed_payload_var(Bytes block) {
  if (block[0] != 0 || block[1] != kSignatureType) return std::nullopt;
  const auto end = std::find_if(block.begin() + 2, block.end(), [](std::uint8_t byte) { return byte != 0xFF; });
  if (end == block.end() || *end != 0 || end + 1 < block.begin() + kOverhead) return std::nullopt;
  return Bytes(end + 1, block.end());
}

// What comes before the digest in a payload.
using Prefix = std::vector<std::uint8_t>;

// DigestInfo ::= SEQUENCE { SEQUENCE { OBJECT IDENTIFIER, NULL }, OCTET STRING }. Every length fits in one byte.
Prefix digest_info(const Hash& hash) {
  const ASN1_OBJECT* object = OBJ_nid2obj(hash.nid());
  const Bytes name(OBJ_get0_data(object), OBJ_length(object));
  const auto length = [](std::size_t size) { return static_cast<std::uint8_t>(size); };
  constexpr std::uint8_t kSequence = V_ASN1_CONSTRUCTED | V_ASN1_SEQUENCE;
  const std::uint8_t before[] = {kSequence,     length(name.size() + hash.size() + 8),
                                 kSequence,     length(name.size() + 4),
                                 V_ASN1_OBJECT, length(name.size())};
  const std::uint8_t after[] = {V_ASN1_NULL, 0, V_ASN1_OCTET_STRING, length(hash.size())};
  Prefix prefix(sizeof before + name.size() + sizeof after);
  std::ranges::copy(after, std::ranges::copy(name, std::ranges::copy(before, prefix.begin()).out).out);
  return prefix;
}

class Pkcs1Signature final : public SignaturePadding {
 public:
  // Signs with the first prefix, and accepts any.
  Pkcs1Signature(std::optional<std::size_t> digest_size, std::vector<Prefix> prefixes)
      : digest_size_(digest_size), prefixes_(std::move(prefixes)) {}

  bool takes(std::size_t digest_size, std::size_t bits) const override {
    return digest_size == digest_size_.value_or(digest_size) &&
           digest_size <= (bits + 7) / 8 - kOverhead - prefixes_[0].size();
  }

  bool pad(MutableBytes block, std::size_t /*bits*/, Bytes digest) const override {
    const MutableBytes payload = block.last(prefixes_[0].size() + digest.size());
    std::ranges::fill(frame(block, kSignatureType, payload.size()), 0xFF);
    std::ranges::copy(digest, std::ranges::copy(prefixes_[0], payload.begin()).out);
    return true;
  }

  // OpenSSL never accepts an empty payload, though it will sign one.
  bool matches_var(MutableBytes block, std::size_t /*bits*/, Bytes digest) const override {
    const auto found = recover_var(block);
    return found && !found->empty() && std::ranges::equal(*found, digest);
  }

  std::optional<std::size_t> room_to_recover(std::size_t block_size) const override {
    return digest_size_.value_or(block_size);
  }

  std::optional<Bytes> recover_var(Bytes block) const override {
    const auto payload = signed_payload_var(block);
    if (!payload || !digest_size_) return payload;
    for (const Prefix& prefix : prefixes_) {
      if (payload->size() != prefix.size() + *digest_size_) continue;
      if (std::ranges::equal(payload->first(prefix.size()), prefix)) return payload->last(*digest_size_);
    }
    return std::nullopt;
  }

 private:
  std::optional<std::size_t> digest_size_;
  std::vector<Prefix> prefixes_;
};

class Pkcs1Encryption final : public EncryptionPadding {
 public:
  explicit Pkcs1Encryption(OSSL_LIB_CTX* library) : library_(library) {}

  bool pad(MutableBytes block, Bytes message) const override {
    if (message.size() > block.size() - kOverhead) return false;
    const MutableBytes filler = frame(block, kEncryptionType, message.size());
    if (RAND_bytes_ex(library_, filler.data(), filler.size(), 0) <= 0) return false;
    for (std::uint8_t& byte : filler) {
      while (byte == 0) {
        if (RAND_bytes_ex(library_, &byte, 1, 0) <= 0) return false;
      }
    }
    std::ranges::copy(message, block.last(message.size()).begin());
    return true;
  }

 private:
  OSSL_LIB_CTX* library_;
};

}  // namespace

std::shared_ptr<const SignaturePadding> pkcs1_signature_padding() {
  return std::make_shared<Pkcs1Signature>(std::nullopt, std::vector<Prefix>(1));
}

std::shared_ptr<const SignaturePadding> pkcs1_signature_padding(const Hash& hash) {
  std::vector<Prefix> prefixes;
  switch (hash.nid()) {
    case NID_md5_sha1:  // TLS before 1.2 names no hash function.
      prefixes.emplace_back();
      break;
    case NID_mdc2:  // OpenSSL signs a bare OCTET STRING, and accepts that or a DigestInfo.
      prefixes.push_back({V_ASN1_OCTET_STRING, static_cast<std::uint8_t>(hash.size())});
      [[fallthrough]];
    case NID_md5:
    case NID_ripemd160:
    case NID_sha1:
    case NID_sha224:
    case NID_sha256:
    case NID_sha384:
    case NID_sha512:
    case NID_sha512_224:
    case NID_sha512_256:
    case NID_sha3_224:
    case NID_sha3_256:
    case NID_sha3_384:
    case NID_sha3_512:
      prefixes.push_back(digest_info(hash));
      break;
    default:
      return nullptr;
  }
  return std::make_shared<Pkcs1Signature>(hash.size(), std::move(prefixes));
}

std::shared_ptr<const EncryptionPadding> pkcs1_encryption_padding(OSSL_LIB_CTX* library) {
  return std::make_shared<Pkcs1Encryption>(library);
}

}  // namespace convoy::rsa
