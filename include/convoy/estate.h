/* ESTATE authenticated encryption of arrays of messages. Include <convoy/convoy.h>. */
#ifndef CONVOY_ESTATE_H
#define CONVOY_ESTATE_H

#include <stddef.h>
#include <stdint.h>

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

#endif
