/* Convoy's batch API: arrays of operations, routed like EVP calls. Link with -lconvoy.
 *
 * Every function is thread-safe and blocks until it is done. An array function takes `count` items and writes a status
 * for each into `results`. It returns CONVOY_OK when it has done so, whatever those statuses are: a bad item fails
 * alone. Any count works, in bounded memory. A shortage of memory never gives a verdict: the call returns
 * CONVOY_INTERNAL_ERROR, and items that it did not reach stay CONVOY_NOT_DONE. Settings come from the provider if it
 * has been loaded, and otherwise from the CONVOY_* variables and any section that openssl.cnf has for it. */
#ifndef CONVOY_CONVOY_H
#define CONVOY_CONVOY_H

#include <stddef.h>
#include <stdint.h>

#include "convoy/estate.h"
#include "convoy/p256.h"
#include "convoy/rapid_auth.h"
#include "convoy/rsa.h"
#include "convoy/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, such as "1.0.0". */
CONVOY_API const char* convoy_version(void);

/* The names of the counters, from index 0. Null after the last. */
CONVOY_API const char* convoy_counter_name(size_t index);

/* Reads a counter of this process, such as "ecdsa_verify.cuda". CONVOY_BAD_ARGUMENT if there is none of that name. */
CONVOY_API convoy_status convoy_counter(const char* name, uint64_t* value);

#ifdef __cplusplus
}
#endif

#endif
