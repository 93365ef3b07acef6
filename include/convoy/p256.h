/* Verifying and making arrays of ECDSA signatures over P-256. See convoy.h for the rules that all array functions
 * share. */
#ifndef CONVOY_P256_H
#define CONVOY_P256_H

#include <stddef.h>
#include <stdint.h>

#include "convoy/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum convoy_signature_format {
  CONVOY_SIGNATURE_RAW = 1, /* r and then s, big-endian, 32 bytes each. */
  CONVOY_SIGNATURE_DER = 2  /* Strict DER, as in X.509 and TLS. */
} convoy_signature_format;

typedef struct convoy_p256_item {
  const uint8_t* digest; /* Of any length. The first 32 bytes count. */
  size_t digest_size;
  const uint8_t* signature;
  size_t signature_size;
  const uint8_t* public_key; /* A SEC 1 point: 33 bytes compressed, or 65 uncompressed. */
  size_t public_key_size;
} convoy_p256_item;

/* An item's result is CONVOY_OK, or else the first of these that applies: CONVOY_BAD_ARGUMENT (a null pointer),
 * CONVOY_MALFORMED (the signature's encoding), CONVOY_BAD_KEY (not a point on the curve), CONVOY_BAD_SIGNATURE. */
CONVOY_API convoy_status convoy_p256_verify(convoy_signature_format format, const convoy_p256_item* items, size_t count,
                                            convoy_status* results);

#define CONVOY_P256_RAW_BYTES 64
#define CONVOY_P256_MOST_DER_BYTES 72

/* Each item may have its own key. A signature may overlap its own item's digest, and nothing else. */
typedef struct convoy_p256_sign_item {
  const uint8_t* digest; /* Of any length. The first 32 bytes count. */
  size_t digest_size;
  const uint8_t* private_key; /* The scalar: 32 bytes, big-endian. No copy of it outlasts the call. */
  size_t private_key_size;
  uint8_t* signature;
  size_t signature_room; /* At least CONVOY_P256_RAW_BYTES, or CONVOY_P256_MOST_DER_BYTES for DER. */
  size_t signature_size; /* Set by the call: 0 if the item fails. */
} convoy_p256_sign_item;

/* An item's result is CONVOY_OK, or else the first of these that applies: CONVOY_BAD_ARGUMENT (a null pointer),
 * CONVOY_BAD_KEY (not 32 bytes, or not between 1 and the curve's order less 1), CONVOY_SHORT_BUFFER.
 *
 * The keys never go to a GPU or the service. Random bytes and the default provider come from the calling thread's
 * default library context. If its private generator fails, the call returns CONVOY_INTERNAL_ERROR. */
CONVOY_API convoy_status convoy_p256_sign(convoy_signature_format format, convoy_p256_sign_item* items, size_t count,
                                          convoy_status* results);

#ifdef __cplusplus
}
#endif

#endif
