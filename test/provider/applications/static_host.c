/* A program with a libcrypto of its own, which it does not export. It fails unless Convoy holds the EC key that it
 * reads, and that key is the new one after a change, also to a context from before. */
#include <openssl/ec.h>
#include <openssl/provider.h>
#include <openssl/x509.h>
#include <stdio.h>
#include <string.h>

static int expect(int is_so, const char* what) {
  if (!is_so) fprintf(stderr, "expected that %s\n", what);
  return is_so;
}

static int exports(const EVP_PKEY* key) {
  OSSL_PARAM* parameters = NULL;
  const int result = EVP_PKEY_todata(key, EVP_PKEY_PUBLIC_KEY, &parameters);
  OSSL_PARAM_free(parameters);
  return result == 1;
}

int main(void) {
  EVP_PKEY* const before = EVP_EC_gen("P-256");
  EVP_PKEY* const after = EVP_EC_gen("P-256");
  const unsigned char digest[32] = {1};
  unsigned char signature[72], *der = NULL, *point = NULL;
  size_t size = sizeof signature;
  EVP_PKEY_CTX* const signer = EVP_PKEY_CTX_new(after, NULL);
  EVP_PKEY_sign_init(signer);
  EVP_PKEY_sign(signer, signature, &size, digest, sizeof digest);

  const int der_size = i2d_PUBKEY(before, &der);
  const unsigned char* start = der;
  EVP_PKEY* const key = d2i_PUBKEY(NULL, &start, der_size);
  EVP_PKEY_CTX* const verifier = EVP_PKEY_CTX_new(key, NULL);
  EVP_PKEY_verify_init(verifier);
  const size_t point_size = EVP_PKEY_get1_encoded_public_key(after, &point);
  return !(
      expect(strcmp(OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(key)), "convoy") == 0, "Convoy holds the key") &&
      expect(exports(key), "it can be exported") &&
      expect(EVP_PKEY_verify(verifier, signature, size, digest, sizeof digest) == 0, "it is the old key") &&
      expect(EVP_PKEY_set1_encoded_public_key(key, point, point_size) == 1, "it can be changed") &&
      expect(EVP_PKEY_verify(verifier, signature, size, digest, sizeof digest) == 1, "it is then the new key") &&
      expect(exports(key), "it can be exported again"));
}
