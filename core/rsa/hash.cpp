#include "core/rsa/hash.h"

#include <openssl/err.h>

#include <algorithm>

#include "core/base/owned.h"

namespace convoy::rsa {

std::optional<Hash> Hash::fetch(OSSL_LIB_CTX* library, const char* name, const char* properties) {
  ERR_set_mark();
  Owned<EVP_MD> function(EVP_MD_fetch(library, name, properties));
  ERR_pop_to_mark();
  if (!function || (EVP_MD_get_flags(function.get()) & EVP_MD_FLAG_XOF) != 0) return std::nullopt;
  const int size = EVP_MD_get_size(function.get());
  if (size <= 0 || size > EVP_MAX_MD_SIZE) return std::nullopt;
  return Hash(function.release());
}

bool Hash::digest_in(EVP_MD_CTX* context, std::uint8_t* out, std::initializer_list<Bytes> parts) const {
  return context && EVP_DigestInit_ex2(context, function_.get(), nullptr) &&
         std::ranges::all_of(parts, [&](Bytes part) { return EVP_DigestUpdate(context, part.data(), part.size()); }) &&
         EVP_DigestFinal_ex(context, out, nullptr);
}

bool Hash::digest(std::uint8_t* out, std::initializer_list<Bytes> parts) const {
  return digest_in(Owned<EVP_MD_CTX>(EVP_MD_CTX_new()).get(), out, parts);
}

bool Hash::mask(MutableBytes target, Bytes seed) const {
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  Digest piece{};
  for (std::uint32_t count = 0; !target.empty(); ++count) {
    const std::uint32_t big_endian = __builtin_bswap32(count);
    if (!digest_in(context.get(), piece.data(), {seed, bytes_of(std::span(&big_endian, 1))})) break;
    const std::size_t used = std::min(size_, target.size());
    for (std::size_t i = 0; i < used; ++i) target[i] ^= piece[i];
    target = target.subspan(used);
  }
  wipe(piece);
  return target.empty();
}

}  // namespace convoy::rsa
