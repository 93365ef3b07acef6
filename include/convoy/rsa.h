/* Signing, verifying, encrypting and decrypting arrays with RSA. See convoy.h for the rules that all array functions
 * share. Digests, random bytes and the default provider come from the calling thread's default library context.
 *
 * Up to 4,096 converted keys are cached between calls, and EVP_PKEY_free wipes a key's entries. That works only under
 * the global default library context: a thread with another default caches nothing, and a cached key that it frees
 * stays in memory until it is displaced.
 *
 * Blinding bytes and PSS salts are drawn up to 4 KB ahead. They are discarded at a fork, but not at a reseed or when a
 * snapshot is restored. */
#ifndef CONVOY_RSA_H
#define CONVOY_RSA_H

#include <openssl/types.h>
#include <stddef.h>
#include <stdint.h>

#include "convoy/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum convoy_rsa_padding {
  CONVOY_RSA_PKCS1 = 1,     /* PKCS#1 v1.5. Its decryption is never offloaded, and is open to padding oracles. */
  CONVOY_RSA_PSS = 2,       /* For signatures. */
  CONVOY_RSA_OAEP = 3,      /* For encryption. */
  CONVOY_RSA_NO_PADDING = 4 /* The input is as long as the modulus, and below it. */
} convoy_rsa_padding;

#define CONVOY_RSA_SALT_DIGEST (-1) /* As long as the digest. */
#define CONVOY_RSA_SALT_AUTO (-2)   /* The longest that fits when signing, and any when verifying. */
#define CONVOY_RSA_SALT_MAX (-3)    /* The longest that fits. */

/* What the items of a call share. A field that the padding has no use for must be null or 0. Otherwise, and for an
 * unknown padding or digest, the call returns CONVOY_BAD_ARGUMENT. */
typedef struct convoy_rsa_scheme {
  convoy_rsa_padding padding;
  const char* digest;      /* Such as "SHA256". PSS and OAEP need one. Without one, v1.5 signs its input as it is. */
  const char* mgf1_digest; /* For PSS and OAEP. Null for the same as `digest`. */
  int salt_size;           /* For PSS: bytes, or a CONVOY_RSA_SALT_ rule. */
  const uint8_t* label;    /* For OAEP. */
  size_t label_size;
} convoy_rsa_scheme;

/* Each item may have its own key, of any size and from any provider that can export it. An output may overlap its own
 * item's input, and nothing else. */
typedef struct convoy_rsa_item {
  EVP_PKEY* key;
  const uint8_t* input; /* The digest to sign, the plaintext or the ciphertext. */
  size_t input_size;
  uint8_t* output;
  size_t output_room; /* At least EVP_PKEY_get_size(key), for a plaintext too. */
  size_t output_size; /* Set by the call: 0 if the item fails. */
} convoy_rsa_item;

typedef struct convoy_rsa_verify_item {
  EVP_PKEY* key;
  const uint8_t* digest;
  size_t digest_size;
  const uint8_t* signature;
  size_t signature_size;
} convoy_rsa_verify_item;

/* An item's result is CONVOY_OK, or one of these:
 *   CONVOY_BAD_ARGUMENT       a null pointer, or a digest or plaintext that does not fit the scheme and the key
 *   CONVOY_BAD_KEY            not RSA, lacking the private half, or not allowed with this scheme
 *   CONVOY_MALFORMED          a signature or ciphertext that is not as long as the modulus
 *   CONVOY_SHORT_BUFFER       too little output_room
 *   CONVOY_BAD_SIGNATURE, CONVOY_DECRYPTION_FAILED
 * A shortage of memory gives none of these. The call returns CONVOY_INTERNAL_ERROR instead. */

CONVOY_API convoy_status convoy_rsa_sign(const convoy_rsa_scheme* scheme, convoy_rsa_item* items, size_t count,
                                         convoy_status* results);
CONVOY_API convoy_status convoy_rsa_verify(const convoy_rsa_scheme* scheme, const convoy_rsa_verify_item* items,
                                           size_t count, convoy_status* results);
CONVOY_API convoy_status convoy_rsa_encrypt(const convoy_rsa_scheme* scheme, convoy_rsa_item* items, size_t count,
                                            convoy_status* results);
CONVOY_API convoy_status convoy_rsa_decrypt(const convoy_rsa_scheme* scheme, convoy_rsa_item* items, size_t count,
                                            convoy_status* results);

#ifdef __cplusplus
}
#endif

#endif
