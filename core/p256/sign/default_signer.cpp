#include "core/p256/sign/default_signer.h"

#include <openssl/core_names.h>

#include <array>
#include <stdexcept>

#include "core/base/own_library.h"
#include "core/p256/encoding.h"

namespace convoy::p256 {
namespace {

void require_signing(bool has_succeeded) {
  if (has_succeeded) return;
  throw std::runtime_error("OpenSSL could not sign. It may lack memory or random bytes");
}

Owned<EVP_PKEY> import_private_key(Bytes big_endian) {
  SecretVector<std::uint8_t> native(big_endian.rbegin(), big_endian.rend());
  char group[] = SN_X9_62_prime256v1;
  OSSL_PARAM parameters[] = {OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, group, sizeof group - 1),
                             OSSL_PARAM_BN(OSSL_PKEY_PARAM_PRIV_KEY, native.data(), native.size()), OSSL_PARAM_END};
  const Owned<EVP_PKEY_CTX> maker(EVP_PKEY_CTX_new_from_name(p256_signing_library(), "EC", nullptr));
  EVP_PKEY* key = nullptr;
  require_signing(maker && EVP_PKEY_fromdata_init(maker.get()) > 0 &&
                  EVP_PKEY_fromdata(maker.get(), &key, EVP_PKEY_KEYPAIR, parameters) > 0);
  return Owned<EVP_PKEY>(key);
}

}  // namespace

DefaultSigner::DefaultSigner(std::span<const std::uint8_t, 32> key)
    : context_(EVP_PKEY_CTX_new_from_pkey(p256_signing_library(), import_private_key(key).get(), nullptr)) {
  require_signing(context_ && EVP_PKEY_sign_init(context_.get()) > 0);
}

Signature DefaultSigner::sign(const P256Number& digest) {
  std::array<std::uint8_t, kMostDerBytes> der{};
  std::size_t size = der.size();
  P256Request read;
  require_signing(EVP_PKEY_sign(context_.get(), der.data(), &size, digest.data(), digest.size()) > 0 &&
                  size <= der.size() && read_der_signature(read, {der.data(), size}));
  return {read.r, read.s};
}

}  // namespace convoy::p256
