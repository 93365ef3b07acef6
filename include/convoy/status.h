/* What the functions of Convoy's C API return, for a call and for each item of an array. */
#ifndef CONVOY_STATUS_H
#define CONVOY_STATUS_H

#define CONVOY_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Compare with CONVOY_OK. Zeroed memory does not read as success. Later versions may add values. */
typedef enum convoy_status {
  CONVOY_NOT_DONE = 0,          /* The call failed before it reached this item. */
  CONVOY_OK = 1,                /* Done; for a verification, the signature is valid. */
  CONVOY_BAD_SIGNATURE = 2,     /* Well formed, and not valid. */
  CONVOY_MALFORMED = 3,         /* A signature or ciphertext of the wrong length or encoding. */
  CONVOY_BAD_KEY = 4,           /* Not a usable key for this operation. */
  CONVOY_BAD_ARGUMENT = 5,      /* A null pointer with a size, an unknown option, or an input that is too long. */
  CONVOY_SHORT_BUFFER = 6,      /* Too little room for the output. */
  CONVOY_DECRYPTION_FAILED = 7, /* The ciphertext is not authentic, or not for this key. */
  CONVOY_BAD_SETTING = 8, /* A CONVOY_* variable has a value that it does not take. OpenSSL's error queue says which. */
  CONVOY_INTERNAL_ERROR = 9 /* Out of memory, or OpenSSL failed or has been cleaned up. */
} convoy_status;

/* A short English description. Never null. */
CONVOY_API const char* convoy_status_text(convoy_status status);

#ifdef __cplusplus
}
#endif

#endif
