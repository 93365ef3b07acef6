/* Rapid Authentication: RSA signatures, made in microseconds, on messages of a few fields with known values.
 * EXPERIMENTAL AND NON-STANDARD. Read docs/rapid-auth.md before use, and convoy.h for the rules of array functions.
 * Where a call is refused, OpenSSL's error queue says why. */
#ifndef CONVOY_RAPID_AUTH_H
#define CONVOY_RAPID_AUTH_H

#include <openssl/types.h>
#include <stddef.h>
#include <stdint.h>

#include "convoy/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CONVOY_RA_MAX_FIELDS 256
#define CONVOY_RA_MAX_VALUE_SIZE 1048576 /* Bytes in one field of a message. */
#define CONVOY_RA_MAX_VALUES 1048576     /* Known values, of all fields together. */
#define CONVOY_RA_MAX_POOL_SIZE 1048576
#define CONVOY_RA_DEFAULT_POOL_SIZE 4096

/* Both are thread-safe, and go on working in the child of a fork. */
typedef struct convoy_ra_signer convoy_ra_signer;
typedef struct convoy_ra_public_key convoy_ra_public_key;

typedef struct convoy_ra_value {
  const uint8_t* data;
  size_t size;
} convoy_ra_value;

/* The values that a field is expected to take. There may be none. */
typedef struct convoy_ra_field {
  const convoy_ra_value* values;
  size_t count;
} convoy_ra_field;

/* A value for each field, in order, and the signature. Signing writes `signature_size` bytes there, which must be at
 * least convoy_ra_signature_size, and sets it to that. Verifying only reads them. */
typedef struct convoy_ra_message {
  const convoy_ra_value* fields;
  size_t field_count;
  uint8_t* signature;
  size_t signature_size;
} convoy_ra_message;

/* Makes a signer, and returns once its table and its pool of tokens are full. It copies all that it is given.
 *
 * `key` is a private RSA key of 256 to 1,024 bytes with e = 65537, and must be used for nothing else. `pool_size` may
 * be 0 for the default. `public_key` is NULL to make a new one, or that of an earlier signer with the same RSA key and
 * number of fields, so that its verifiers accept this signer too. */
CONVOY_API convoy_status convoy_ra_signer_new(EVP_PKEY* key, const convoy_ra_field* fields, size_t field_count,
                                              size_t pool_size, const convoy_ra_public_key* public_key,
                                              convoy_ra_signer** signer);

/* Wipes the table and the tokens. Takes NULL. */
CONVOY_API void convoy_ra_signer_free(convoy_ra_signer* signer);

/* Lives as long as the signer. */
CONVOY_API const convoy_ra_public_key* convoy_ra_signer_public_key(const convoy_ra_signer* signer);

/* Reads one of these, for this process:
 *   "signatures"      made so far
 *   "tokens_ready"    in the pool now
 *   "pool_empty"      signatures that cost a private operation because no token was ready
 *   "unknown_values"  field values that cost one because they were not in the table */
CONVOY_API convoy_status convoy_ra_signer_counter(convoy_ra_signer* signer, const char* name, uint64_t* value);

/* A message's result is CONVOY_OK, CONVOY_BAD_ARGUMENT (a null pointer, the wrong number of fields, or too long a
 * value) or CONVOY_SHORT_BUFFER. */
CONVOY_API convoy_status convoy_ra_sign(convoy_ra_signer* signer, convoy_ra_message* message);
CONVOY_API convoy_status convoy_ra_sign_array(convoy_ra_signer* signer, convoy_ra_message* messages, size_t count,
                                              convoy_status* results);

/* A message's result is CONVOY_OK, CONVOY_BAD_ARGUMENT (a null pointer, or too long a value), CONVOY_MALFORMED (the
 * wrong number of fields, or of signature bytes) or CONVOY_BAD_SIGNATURE. Whether it is fresh is for the caller to
 * check. */
CONVOY_API convoy_status convoy_ra_verify(const convoy_ra_public_key* key, const convoy_ra_message* message);
CONVOY_API convoy_status convoy_ra_verify_array(const convoy_ra_public_key* key, const convoy_ra_message* messages,
                                                size_t count, convoy_status* results);

/* 32 more than the RSA key's size in bytes. Both give 0 for NULL. */
CONVOY_API size_t convoy_ra_signature_size(const convoy_ra_public_key* key);
CONVOY_API size_t convoy_ra_field_count(const convoy_ra_public_key* key);

/* `*size` gives the room at `out`, and is set to the key's length. With a null `out`, only that happens. */
CONVOY_API convoy_status convoy_ra_public_key_export(const convoy_ra_public_key* key, uint8_t* out, size_t* size);

/* CONVOY_BAD_KEY for anything but a whole, exported key. */
CONVOY_API convoy_status convoy_ra_public_key_import(const uint8_t* data, size_t size, convoy_ra_public_key** key);

/* For imported keys only. Takes NULL. */
CONVOY_API void convoy_ra_public_key_free(convoy_ra_public_key* key);

#ifdef __cplusplus
}
#endif

#endif
