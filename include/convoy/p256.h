/* Verifying arrays of ECDSA signatures over P-256. See convoy.h for the rules that all array functions share. */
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

#ifdef __cplusplus
}
#endif

#endif
