// Owning pointers for OpenSSL's objects: `Owned<EVP_PKEY> key(EVP_PKEY_new())`.
#pragma once

#include <openssl/async.h>
#include <openssl/bio.h>
#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/params.h>
#include <openssl/provider.h>

#include <memory>

namespace convoy {

struct OpenSslFree {
  void operator()(ASYNC_WAIT_CTX* object) const { ASYNC_WAIT_CTX_free(object); }
  void operator()(BIGNUM* object) const { BN_clear_free(object); }
  void operator()(BIO* object) const { BIO_free_all(object); }
  void operator()(BN_CTX* object) const { BN_CTX_free(object); }
  void operator()(BN_MONT_CTX* object) const { BN_MONT_CTX_free(object); }
  void operator()(EC_GROUP* object) const { EC_GROUP_free(object); }
  void operator()(EC_POINT* object) const { EC_POINT_free(object); }
  void operator()(ECDSA_SIG* object) const { ECDSA_SIG_free(object); }
  void operator()(EVP_CIPHER* object) const { EVP_CIPHER_free(object); }
  void operator()(EVP_CIPHER_CTX* object) const { EVP_CIPHER_CTX_free(object); }
  void operator()(EVP_MD* object) const { EVP_MD_free(object); }
  void operator()(EVP_MD_CTX* object) const { EVP_MD_CTX_free(object); }
  void operator()(EVP_PKEY* object) const { EVP_PKEY_free(object); }
  void operator()(EVP_PKEY_CTX* object) const { EVP_PKEY_CTX_free(object); }
  void operator()(EVP_SIGNATURE* object) const { EVP_SIGNATURE_free(object); }
  void operator()(OSSL_LIB_CTX* object) const { OSSL_LIB_CTX_free(object); }
  void operator()(OSSL_PARAM* object) const { OSSL_PARAM_free(object); }
  void operator()(OSSL_PARAM_BLD* object) const { OSSL_PARAM_BLD_free(object); }
  void operator()(OSSL_PROVIDER* object) const { OSSL_PROVIDER_unload(object); }
};

template <class T>
using Owned = std::unique_ptr<T, OpenSslFree>;

}  // namespace convoy
