/* ESTATE authenticated encryption of arrays. See convoy.h for the rules that all array functions share. */
#ifndef CONVOY_ESTATE_H
#define CONVOY_ESTATE_H

#include <stddef.h>
#include <stdint.h>

#include "convoy/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CONVOY_ESTATE_KEY_SIZE 16
#define CONVOY_ESTATE_NONCE_SIZE 16
#define CONVOY_ESTATE_TAG_SIZE 16

/* A key must serve one variant only, and no other use of AES. */
typedef enum convoy_estate_variant {
  CONVOY_ESTATE_TWEAES_128,
  CONVOY_SESTATE_TWEAES_128_6,
  CONVOY_ESTATE_TWEGIFT_128
} convoy_estate_variant;

/* One message. `aad`, `input` and `output` may be NULL when their size is 0. `output` may equal `input`, and must not
 * overlap anything else in the array. */
typedef struct convoy_estate_message {
  const uint8_t* key;
  const uint8_t* nonce;
  const uint8_t* aad;
  size_t aad_size;
  const uint8_t* input;
  uint8_t* output;
  size_t size;  /* Of the input, and so of the output. */
  uint8_t* tag; /* Sealing writes it, and opening only reads it. */
} convoy_estate_message;

/* A message's result is CONVOY_OK, or CONVOY_BAD_ARGUMENT for a null pointer, an impossible size or an output that
 * partly overlaps its input, and then nothing is written. Lengths may differ, and have no limit. Messages with more
 * than 8,192 bytes of text and associated data together run on the calling thread. */
CONVOY_API convoy_status convoy_estate_seal(convoy_estate_variant variant, const convoy_estate_message* messages,
                                            size_t count, convoy_status* results);

/* The same, or CONVOY_DECRYPTION_FAILED for a message that is not genuine, and then its output is zeros. */
CONVOY_API convoy_status convoy_estate_open(convoy_estate_variant variant, const convoy_estate_message* messages,
                                            size_t count, convoy_status* results);

#ifdef __cplusplus
}
#endif

#endif
