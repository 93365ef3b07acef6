#include "core/base/own_library.h"

#include <openssl/evp.h>

#include "core/base/errors.h"
#include "core/base/lasting.h"
#include "core/base/owned.h"
#include "core/base/shortage.h"

namespace convoy {
namespace {

template <auto kFetch, auto kFree>
bool has(OSSL_LIB_CTX* library, const char* name) {
  auto* const algorithm = kFetch(library, name, nullptr);
  kFree(algorithm);
  return algorithm != nullptr;
}

// A context's first fetch of a kind of algorithm sets up all of that kind, and never tries again for those that it had
// no memory for. So `fetch_all` makes every such fetch, and a context that met a shortage is not kept.
OSSL_LIB_CTX* intact_library(Lasting<Owned<OSSL_LIB_CTX>>& lasting, bool (*fetch_all)(OSSL_LIB_CTX*)) {
  const Owned<OSSL_LIB_CTX>& library = lasting.get([&] {
    const ErrorsDropped errors_dropped;
    return with_all_its_memory([&] {
      Owned<OSSL_LIB_CTX> made(OSSL_LIB_CTX_new());
      if (!made || !fetch_all(made.get())) throw std::bad_alloc();
      return made;
    });
  });
  return library.get();
}

bool has_ecdsa(OSSL_LIB_CTX* library) {
  return has<EVP_KEYMGMT_fetch, EVP_KEYMGMT_free>(library, "EC") &&
         has<EVP_SIGNATURE_fetch, EVP_SIGNATURE_free>(library, "ECDSA");
}

bool has_generator(OSSL_LIB_CTX* library) {
  return has<EVP_RAND_fetch, EVP_RAND_free>(library, "CTR-DRBG") &&
         has<EVP_CIPHER_fetch, EVP_CIPHER_free>(library, "AES-256-CTR") &&
         has<EVP_CIPHER_fetch, EVP_CIPHER_free>(library, "AES-256-ECB");
}

}  // namespace

OSSL_LIB_CTX* p256_library() {
  static Lasting<Owned<OSSL_LIB_CTX>> lasting;
  return intact_library(lasting, has_ecdsa);
}

OSSL_LIB_CTX* p256_signing_library() {
  static Lasting<Owned<OSSL_LIB_CTX>> lasting;
  return intact_library(lasting, [](OSSL_LIB_CTX* library) {
    return has_ecdsa(library) && has<EVP_MD_fetch, EVP_MD_free>(library, "SHA512") && has_generator(library);
  });
}

OSSL_LIB_CTX* rsa_library() {
  static Lasting<Owned<OSSL_LIB_CTX>> lasting;
  return intact_library(lasting, [](OSSL_LIB_CTX* library) {
    return has<EVP_KEYMGMT_fetch, EVP_KEYMGMT_free>(library, "RSA") &&
           has<EVP_SIGNATURE_fetch, EVP_SIGNATURE_free>(library, "RSA") &&
           has<EVP_ASYM_CIPHER_fetch, EVP_ASYM_CIPHER_free>(library, "RSA") &&
           has<EVP_MD_fetch, EVP_MD_free>(library, "SHA256") && has<EVP_MD_fetch, EVP_MD_free>(library, "SHAKE256") &&
           has_generator(library);
  });
}

}  // namespace convoy
