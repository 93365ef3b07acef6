#include "core/rapid_auth/public_key.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "convoy/rapid_auth.h"
#include "core/base/own_library.h"
#include "core/base/refusal.h"

namespace convoy::rapid_auth {
namespace {

using Buffer = std::vector<std::uint8_t>;

constexpr std::size_t kSmallest = 256;
constexpr std::size_t kLargest = 1024;

// A hash is this much longer than n before it is reduced, so that every residue is about as likely.
constexpr std::size_t kHashExcess = 16;

constexpr std::string_view kMagic = "CONVOYRA";
constexpr std::size_t kFormatVersion = 1;

void append_number(Buffer& out, std::size_t value, std::size_t width) {
  while (width-- > 0) out.push_back(static_cast<std::uint8_t>(value >> (8 * width)));
}

template <class Range>
void append(Buffer& out, const Range& bytes) {
  std::ranges::copy(bytes, std::back_inserter(out));
}

[[noreturn]] void refuse_key(const std::string& why) { throw Refusal(CONVOY_BAD_KEY, why); }

Bytes take(Bytes& rest, std::size_t size) {
  if (rest.size() < size) refuse_key("the public key is cut short");
  const Bytes taken = rest.first(size);
  rest = rest.subspan(size);
  return taken;
}

std::size_t take_number(Bytes& rest, std::size_t width) {
  std::size_t value = 0;
  for (const std::uint8_t byte : take(rest, width)) value = value << 8 | byte;
  return value;
}

Bytes checked_modulus(Bytes n) {
  if (n.size() < kSmallest || n.size() > kLargest) {
    refuse_key("the modulus has " + std::to_string(n.size()) + " bytes, but must have 256 to 1024");
  }
  if (n.front() == 0 || n.back() % 2 == 0) refuse_key("the modulus is even, or starts with a zero byte");
  return n;
}

}  // namespace

PublicKey::PublicKey(Bytes n, Bytes rbar, std::size_t field_count)
    : n_(n.begin(), n.end()),
      rbar_(rbar.begin(), rbar.end()),
      field_count_(field_count),
      modulus_(checked_modulus(n)),
      shake_(EVP_MD_fetch(rsa_library(), "SHAKE256", nullptr)) {
  if (field_count < 1 || field_count > CONVOY_RA_MAX_FIELDS) {
    refuse_key("the key has " + std::to_string(field_count) + " fields, but must have 1 to 256");
  }
  Buffer named;
  append(named, std::string_view("RA-v1"));
  append(named, body());
  require(shake_ && EVP_Q_digest(rsa_library(), "SHA256", nullptr, named.data(), named.size(), id_.data(), nullptr));
}

Buffer PublicKey::body() const {
  Buffer out;
  append_number(out, size(), 2);
  append(out, n_);
  append_number(out, kExponent, 4);
  append(out, rbar_);
  append_number(out, field_count_, 2);
  return out;
}

Buffer PublicKey::encode() const {
  Buffer out;
  append(out, kMagic);
  append_number(out, kFormatVersion, 2);
  append(out, body());
  return out;
}

PublicKey PublicKey::decode(Bytes encoded) {
  Bytes rest = encoded;
  if (rest.size() < kMagic.size() || !std::ranges::equal(take(rest, kMagic.size()), kMagic)) {
    refuse_key("this is not a Rapid Authentication public key: it does not start with CONVOYRA");
  }
  if (const std::size_t version = take_number(rest, 2); version != kFormatVersion) {
    refuse_key("the public key is in format " + std::to_string(version) + ", and this Convoy reads format 1");
  }
  const Bytes n = take(rest, take_number(rest, 2));
  if (take_number(rest, 4) != kExponent) refuse_key("the public exponent is not 65537");
  const Bytes rbar = take(rest, kRandomSize);
  const std::size_t field_count = take_number(rest, 2);
  if (!rest.empty()) refuse_key("the public key has " + std::to_string(rest.size()) + " bytes after its end");
  return {n, rbar, field_count};
}

void PublicKey::hash(MutableBytes out, Bytes prefix, Bytes rest) const {
  std::array<std::uint8_t, kLargest + kHashExcess> stream;
  const Owned<EVP_MD_CTX> shake(EVP_MD_CTX_new());
  require(shake && EVP_DigestInit_ex2(shake.get(), shake_.get(), nullptr));
  for (const Bytes part : {Bytes(id_), prefix, rest}) require(EVP_DigestUpdate(shake.get(), part.data(), part.size()));
  require(EVP_DigestFinalXOF(shake.get(), stream.data(), size() + kHashExcess));
  modulus_.reduce_var(out, Bytes(stream).first(size() + kHashExcess));
}

void PublicKey::hash_field(MutableBytes out, std::size_t index, Bytes value) const {
  Buffer prefix{1};
  prefix.reserve(7);
  append_number(prefix, index, 2);
  append_number(prefix, value.size(), 4);
  hash(out, prefix, value);
}

void PublicKey::hash_token(MutableBytes out, Bytes r) const { hash(out, std::array<std::uint8_t, 1>{0}, r); }

}  // namespace convoy::rapid_auth
